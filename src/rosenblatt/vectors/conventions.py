"""How an encoder's makers want it used: its length, its pooling and its prompt.

sentence-transformers keeps these in JSON files beside the network, and most encoders follow it.
"""

import re
from pathlib import Path

from rosenblatt.messages import Refusal
from rosenblatt.vectors.files import EncoderFiles
from rosenblatt.vectors.record import FEWEST_PIECES, MOST_PIECES, POOLINGS

_USUAL_LENGTH = 512  # in word pieces, for an encoder whose files state none
_IMPLAUSIBLE_LENGTH = 2**31  # files state a huge length, such as 10^30, for "unknown"
# ONNX copies of the encoders that the manual recommends lack the file that states these lengths.
_KNOWN_LENGTHS = {"all-MiniLM-L6-v2": 256, "paraphrase-multilingual-MiniLM-L12-v2": 128}
# Only the model card of the E5 encoders states the prompt for vectors that serve as features.
_E5_NAME = re.compile(r"(multilingual-)?e5-(small|base|large)(-v2)?")
_E5_PROMPT = "query: "

# Older files of sentence-transformers have a switch for each pooling, such as pooling_mode_cls_token.
_SWITCH_PREFIX = "pooling_mode_"
_POOLING_OF_SWITCH = {
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len",
    "cls_token": "cls",
    "max_tokens": "max",
    "weightedmean_tokens": "weightedmean",
}


def _model_names(files: EncoderFiles) -> list[str]:
    """Return the name of the model that an encoder was exported from, and its own, without their owners."""
    origin = files.read_json("config.json").get("_name_or_path")
    return [Path(str(origin)).name, Path(files.name).name]


def _is_plausible_length(length: object) -> bool:
    return type(length) is int and FEWEST_PIECES <= length < _IMPLAUSIBLE_LENGTH


def length(files: EncoderFiles) -> int:
    """Return the most tokens that an encoder reads at once, from the first of its files that states it."""
    truncation = files.read_json(files.tokenizer.name).get("truncation")
    if not isinstance(truncation, dict):
        truncation = {}
    stated_lengths = [
        files.read_json("sentence_bert_config.json").get("max_seq_length"),
        *map(_KNOWN_LENGTHS.get, _model_names(files)),
        files.read_json("tokenizer_config.json").get("model_max_length"),
        truncation.get("max_length"),  # often just what the last training run left behind
    ]
    pieces = next(filter(_is_plausible_length, stated_lengths), None) or _USUAL_LENGTH
    network_positions = files.read_json("config.json").get("max_position_embeddings", 0)
    if _is_plausible_length(network_positions):
        pieces = min(pieces, network_positions)
    return min(pieces, MOST_PIECES)


def lower_case(files: EncoderFiles) -> bool:
    """Return True if an encoder's files say that texts must be put in lower case first."""
    return files.read_json("sentence_bert_config.json").get("do_lower_case") is True


def _pooling_settings(files: EncoderFiles) -> dict:
    folders = [module.folder for module in files.modules() if module.kind == "Pooling"]
    return files.read_json(f"{folders[0]}/config.json" if folders else "1_Pooling/config.json")


def pooling(files: EncoderFiles) -> str | None:
    """Return the pooling of a text's vectors that an encoder's files state, such as "mean", or None."""
    settings = _pooling_settings(files)
    stated = settings.get("pooling_mode")
    if not stated:
        switches = [key for key, is_on in settings.items() if is_on and _SWITCH_PREFIX in key]
        stated = [switch.removeprefix(_SWITCH_PREFIX) for switch in switches]
    elif not isinstance(stated, list):
        stated = [stated]
    modes = [_POOLING_OF_SWITCH.get(mode, mode) for mode in map(str, stated)]
    if not modes:
        return None
    if len(modes) > 1 or modes[0] not in POOLINGS or modes[0] == "model":
        raise Refusal("encoder_pooling", name=files.name, modes=modes)
    return modes[0]


def pools_prompt(files: EncoderFiles) -> bool:
    """Return True if the prompt's tokens are pooled into a text's vector with its own, as is usual."""
    return _pooling_settings(files).get("include_prompt") is not False


def prompt(files: EncoderFiles) -> str:
    """Return the words that go before each text: the prompt for classification, or else the default one."""
    file_name = "config_sentence_transformers.json"
    settings = files.read_json(file_name)
    prompts = settings.get("prompts") or {}
    if not isinstance(prompts, dict) or not all(isinstance(text, str) for text in prompts.values()):
        raise Refusal("encoder_damaged", name=files.name, file=file_name)
    for name, text in prompts.items():
        if name.lower() == "classification":
            return text
    default_name = settings.get("default_prompt_name")
    if default_name is None:
        return _E5_PROMPT if any(map(_E5_NAME.fullmatch, _model_names(files))) else ""
    if str(default_name) not in prompts:
        raise Refusal("encoder_damaged", name=files.name, file=file_name)
    return prompts[str(default_name)]
