"""What the tests of the player and the playground ask of a page."""

MARKUP = "</script><b>"
SCREENS = {"width": 390, "height": 720}, {"width": 1366, "height": 650}
OUT_OF_VIEW = """(ids) => ids.filter((id) => {
    const box = document.getElementById(id).getBoundingClientRect();
    return !box.height || box.top < 0 || box.bottom > innerHeight || box.right > innerWidth;
})"""
CONTRAST = """(selector) => {
    const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).reduce(
        (sum, value, j) => sum + [0.2126, 0.7152, 0.0722][j] * (value / 255) ** 2.2, 0.05);
    let node = document.querySelector(selector);
    const ink = light(getComputedStyle(node)[node.ownerSVGElement ? "stroke" : "color"]);
    while (getComputedStyle(node).backgroundColor === "rgba(0, 0, 0, 0)") node = node.parentElement;
    const paper = light(getComputedStyle(node).backgroundColor);
    return Math.max(ink / paper, paper / ink);
}"""
