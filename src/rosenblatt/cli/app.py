"""The command ``rosenblatt app``, which starts the server of the web page and opens a browser on it."""

from pathlib import Path
from typing import Annotated

from rosenblatt import web
from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import option
from rosenblatt.cli.serve import Host, Port


def open_app(
    host: Host = "127.0.0.1",
    port: Port = 0,
    folder: Annotated[
        str, option(value="DIR", help="Where the page keeps your files, labels and models.")
    ] = "~/rosenblatt-app",
    no_browser: Annotated[bool, option("--no-browser", help="Only print the page's address.")] = False,
    lang: flags.Lang = None,
) -> None:
    """Open a page that leads from a spreadsheet to a model and a ranked list.

    \b
    Examples:
      rosenblatt app
      rosenblatt app --lang ko
    """
    web.check_extra_is_installed("app")
    from rosenblatt.web.app.access import Access
    from rosenblatt.web.app.folder_lock import FolderLock
    from rosenblatt.web.app.server import page_server
    from rosenblatt.web.app.workspace import Workspace
    from rosenblatt.web.listening import Listener

    say = output.words(lang)
    workspace = Workspace(Path(folder).expanduser())
    with FolderLock(workspace.folder) as lock, Listener(host, port) as listener:
        access = Access(host)
        address = f"{listener.address}/?token={access.token}"
        if lang:
            address += f"&lang={lang}"
        lock.leave_address(address)
        print(address, flush=True)
        output.tell(say("page_is_open", folder=workspace.folder))
        if not no_browser:
            workspace.open_in_browser(address)
        listener.run(page_server(workspace, access))
