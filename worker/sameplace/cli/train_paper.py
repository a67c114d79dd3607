"""`sameplace train --network`: train one of the paper's models."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from sameplace.cli.options.common import setting
from sameplace.cli.options.training import TrainingOptions
from sameplace.cli.printing import say
from sameplace.core.errors import SameplaceError

if TYPE_CHECKING:
    from sameplace_parser.paper.choices import Recipe
    from sameplace_parser.paper.epochs import Progress

_PANEL = "The paper's models"
_NETWORKS = "fasttext or bpemb, alone or with -attention, -adann or -adann-noisy."


@dataclass(frozen=True)
class PaperOptions:
    network: Annotated[str | None, setting("network", _NETWORKS, _PANEL)] = None
    recipe: Annotated[str | None, setting("recipe", "paper (the default), or quick for a CPU.", _PANEL)] = None
    vectors: Annotated[
        Path | None, setting("vectors", "fastText's .bin, or BPEmb's .model. Else stand-ins are trained.", _PANEL)
    ] = None
    hidden_size: Annotated[int | None, setting("hidden_size", "Of both LSTMs.", _PANEL, min=1, max=8192)] = None
    epochs: Annotated[int | None, setting("epochs", "The most epochs.", _PANEL, min=1)] = None
    batch_size: Annotated[int | None, setting("batch_size", "Addresses a step.", _PANEL, min=1, max=65_536)] = None
    learning_rate: Annotated[float | None, setting("learning_rate", "Its highest value.", _PANEL, min=1e-9)] = None

    def asked_for(self) -> bool:
        if self.network is None and (given := [name for name, value in vars(self).items() if value is not None]):
            raise SameplaceError(f"--{given[0].replace('_', '-')} is for the paper's models: name one with --network")
        return self.network is not None


def train_paper(options: TrainingOptions, paper: PaperOptions, files: list[Path]) -> None:
    from sameplace_parser.paper.choices import COUNTRIES, VARIANTS

    name = (paper.network or "").lower()
    if name not in VARIANTS:
        raise SameplaceError(f"--network must be one of {', '.join(VARIANTS)}")
    if not files and not options.data:
        raise SameplaceError("name a file of labelled addresses, or a folder of them with --data")
    recipe = _recipe(options, paper)

    from sameplace_parser.paper.corpus import Corpus
    from sameplace_parser.paper.training import CHECKPOINT_FILE, train_paper_model
    from sameplace_parser.training.data_folder import DataFolder
    from sameplace_parser.training.labelled_files import read_labelled

    if (options.output / CHECKPOINT_FILE).exists():
        say("Going on from the checkpoint.")
    else:
        options.require_empty_output()
    if options.model:
        say("--model is not used: the paper's networks are always trained from scratch.")
    if not paper.vectors:
        say("No --vectors: using stand-ins trained on these addresses, not the paper's published vectors.")
    folder = DataFolder(options.data)
    records = [record for path in files for record in read_labelled(path)]
    rows = {country: folder.rows(country) for country in options.country_codes() or COUNTRIES}
    if options.countries and (absent := [country for country, own in rows.items() if not own]):
        raise SameplaceError(f"--data holds no addresses of {', '.join(absent)}")
    records += [row for own in rows.values() for row in own]
    accuracy = train_paper_model(name, recipe, Corpus(records), paper.vectors, options.output, _report)
    print(f"{name}: {100 * accuracy:.2f}% of words tagged right on held-out streets")


def _recipe(options: TrainingOptions, paper: PaperOptions) -> "Recipe":
    from msgspec.structs import replace

    from sameplace_parser.paper.choices import RECIPES

    if not (preset := RECIPES.get((paper.recipe or "paper").lower())):
        raise SameplaceError(f"--recipe must be {' or '.join(RECIPES)}")
    changes = {
        "hidden_size": paper.hidden_size,
        "epochs": paper.epochs,
        "epoch_size": options.lines and max(1, options.lines // (paper.epochs or preset.epochs)),
        "batch_size": paper.batch_size,
        "adversarial_batch_size": paper.batch_size,
        "learning_rate": paper.learning_rate,
        "seed": options.seed,
    }
    return replace(preset, **{key: value for key, value in changes.items() if value})


def _report(progress: "Progress") -> None:
    say(f"Epoch {progress.epoch}: held-out loss {progress.loss:.4f}, accuracy {100 * progress.accuracy:.2f}%")
