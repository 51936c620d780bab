"""``rosenblatt compile``, which compiles the kernels now, so that no later run has to."""

from rosenblatt.cli import flags, output
from rosenblatt.messages import Message, Refusal


def compile_kernels(lang: flags.Lang = None) -> None:
    """Compile for this computer now, for an image or a read-only install.

    \b
    Example:
      rosenblatt compile
    """
    from joblib import Parallel, delayed

    from rosenblatt.cli import warm_up
    from rosenblatt.display.progress import Display
    from rosenblatt.engine.scoring import score_rows
    from rosenblatt.engine.threads import usable_cores

    if score_rows.stats.cache_path is None:
        raise Refusal("no_cache_folder")
    say = output.words(lang)
    jobs = warm_up.jobs()
    # Processes, since Numba compiles on only one thread at a time.
    side_by_side = Parallel(usable_cores(), batch_size=1, return_as="generator_unordered")
    with Display(say, transient=True)(Message("compiling_all"), len(jobs)) as show:
        for done, _ in enumerate(side_by_side(map(delayed(warm_up.run), jobs)), 1):
            show(done, Message("jobs_done", done=done, total=len(jobs)))
    output.tell(say("compiled_all"))
