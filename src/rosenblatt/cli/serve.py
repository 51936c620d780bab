"""The command ``rosenblatt serve``, which answers HTTP requests with a saved model's predictions."""

import gc
from typing import Annotated

from rosenblatt import web
from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import option

Host = Annotated[str, option(value="ADDRESS", help="Where to listen. 0.0.0.0 lets other computers in.")]
Port = Annotated[int, option(value="N", min=0, max=65_535, help="The port. 0 takes any free one.")]


def serve(
    model: flags.ModelPath,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    vectors: flags.EncoderPlace = None,
    lang: flags.Lang = None,
) -> None:
    """Answer other programs over HTTP with a saved model.

    POST /predict takes a JSON list of rows, and /docs describes them. A replaced model file is picked up.

    \b
    Example:
      rosenblatt serve churn.model --port 8000
    """
    web.check_extra_is_installed("serve")
    from rosenblatt.web.listening import Listener
    from rosenblatt.web.serving.service import service_for
    from rosenblatt.web.serving.watched_model import WatchedModel

    say = output.words(lang)
    with Listener(host, port) as listener:
        watched = WatchedModel(model, vectors, say, output.tell)
        gc.freeze()  # the libraries stay for good, so collecting a replaced model need not look at them
        print(listener.address, flush=True)
        output.tell(say("serving", file=model, address=listener.address))
        listener.run(service_for(watched, say))
