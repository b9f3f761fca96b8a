"""The other side of each comparison: transformers in float32."""

import warnings
from pathlib import Path
from typing import Any

import torch
import transformers

from tests.parity.probe import Languages

BATCH = 50

# How the generated checkpoints spell the languages that the tests use.
TAGS = {
    "mbart50": {"en": "en_XX", "de": "de_DE", "fr": "fr_XX", "ko": "ko_KR", "sl": "sl_SI"},
    "nllb": {"en": "eng_Latn", "de": "deu_Latn", "fr": "fra_Latn", "ko": "kor_Hang"}
    | {
        "zh": "zho_Hans",
        "zh-hant": "zho_Hant",
        "ar": "arb_Arab",
        "fa": "pes_Arab",
        "fa-af": "prs_Arab",
    },
    "madlad": {"zh-hant": "zh_Hant", "fr-ca": "fr_CA"},
    "marian-multi": {"de": "deu", "fr": "fra", "ko": "kor", "zh-hant": "cmn_Hant"},
}
FIRST_WORD = {"madlad": "<2{}> ", "marian-multi": ">>{}<<"}


class Reference:
    def __init__(self, folder: Path, languages: Languages = ("en", "de")) -> None:
        torch.set_num_threads(1)  # With more, a busy machine makes it many times slower.
        self.folder = folder
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        weights = next(folder.glob("as-safetensors"), folder)
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(weights, dtype=torch.float32)
        self.model = model.requires_grad_(False)
        self.config = model.config
        self.banned = []
        if self.config.model_type == "marian":
            # transformers bans <pad> only after the softmax. The trained model has no such token,
            # so Marian itself and CTranslate2 leave it out of the denominator, and so do we.
            self.banned = [self.config.pad_token_id]
            model.final_logits_bias[0, self.banned] = -torch.inf
        # Only the special tokens stay, so that each test says how it decodes.
        self.own_settings = model.generation_config
        model.generation_config = transformers.GenerationConfig(
            decoder_start_token_id=self.config.decoder_start_token_id,
            eos_token_id=self.config.eos_token_id,
            pad_token_id=self.config.pad_token_id,
        )
        self.select(languages)

    def select(self, languages: Languages) -> None:
        """Chooses a direction in the way that each family's documentation does."""
        self.languages = languages
        self._words, first = "", self.own_settings.forced_bos_token_id
        if languages:
            family = self.folder.name.removesuffix("-tuned")
            source, target = (TAGS.get(family, {}).get(each, each) for each in languages)
            if self.config.model_type in ("mbart", "m2m_100"):
                self.tokenizer.src_lang, self.tokenizer.tgt_lang = source, target
                token = f"__{target}__" if family == "m2m100" else target
                first = self.tokenizer.convert_tokens_to_ids(token)
            elif family in FIRST_WORD:
                self._words = FIRST_WORD[family].format(target)
            elif self.config.model_type == "t5":
                task = self.config.task_specific_params[f"translation_{source}_to_{target}"]
                self._words = task["prefix"]
        self.target_prefix = [] if first is None else [first]

    def encode(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer([self._words + text for text in texts]).input_ids

    def logits(self, source: list[int], target: list[int]) -> torch.Tensor:
        """A row for the start token and for each of the target's."""
        inputs = torch.tensor([[self.config.decoder_start_token_id, *target]])
        return self.model(input_ids=torch.tensor([source]), decoder_input_ids=inputs).logits[0]

    def search(
        self, sources: list[list[int]], beam_size: int, max_tokens: int, **options: Any
    ) -> list[Any]:
        """Each source's tokens, without the start and the end, and whether they were cut."""
        if beam_size > 1:
            options["early_stopping"] = True
        order = sorted(range(len(sources)), key=lambda i: len(sources[i]))
        results = {}
        end = self.config.eos_token_id
        for start in range(0, len(order), BATCH):
            part = order[start : start + BATCH]
            outputs = self.model.generate(
                **self.tokenizer.pad(
                    {"input_ids": [sources[i] for i in part]}, return_tensors="pt"
                ),
                num_beams=beam_size,
                max_new_tokens=max_tokens,
                forced_bos_token_id=next(iter(self.target_prefix), None),
                **options,
            )
            for i, ids in zip(part, outputs[:, 1:].tolist(), strict=True):
                results[i] = (ids[: ids.index(end)], False) if end in ids else (ids, True)
        return [results[i] for i in range(len(sources))]
