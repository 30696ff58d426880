"""A threshold turns fitted probabilities into predictions, and is one point of the ROC curve."""

from functools import lru_cache

import numpy as np

from regkit.models.irls import fit_glm

from ..layer import Axis, Cases, Picture, Simulation, Slider, table
from ..layer.line_fit import with_intercept

CASES = 400
PROBABILITY = Axis(-0.02, 1.02, "Fitted probability (simulated cases)")
OUTCOME = Axis(-0.62, 1.62, ticks=((0, "y = 0"), (1, "y = 1")))
FALSE_RATE, TRUE_RATE = Axis(-0.03, 1.03, "1 − specificity"), Axis(-0.03, 1.03, "Sensitivity")
# Each cell of the confusion table: the outcome, the prediction, and the usual name.
CELLS = (
    (1, True, "true positive"),
    (1, False, "false negative"),
    (0, True, "false positive"),
    (0, False, "true negative"),
)


@lru_cache(maxsize=8)
def _cases(seed: int, strength: float, share: float) -> tuple[np.ndarray, ...]:
    """Each case's x, outcome and fitted probability, and its height in the picture."""
    rng = np.random.default_rng([seed, 13])
    y = (np.arange(CASES) < round(share * CASES)).astype(int)
    x = rng.normal(strength * y)
    return x, y, fit_glm(with_intercept(x), y).fitted, y + rng.uniform(-0.3, 0.3, CASES)


class threshold(Cases, Simulation):
    """Move the threshold of a logistic classifier, and follow its errors and its ROC curve.

    A case is predicted to be 1 if its fitted probability is at least the threshold. The applet
    also has ``data``, with the probabilities fitted by ``y ~ x``.

    Examples
    --------
    >>> numbers = rk.applets.threshold(threshold=0).numbers
    >>> numbers["sensitivity"], numbers["specificity"], numbers["false_positives"]
    (1.0, 0.0, 240)
    """

    heading = "The threshold and the ROC curve"
    instruction = "Move the threshold, and watch the two kinds of error. Then make y = 1 rare."

    threshold = Slider("Threshold", 0.5, 0, 1, 0.01)
    strength = Slider("Strength of the predictor", 1.5, 0, 3, 0.05)
    share = Slider("Share with y = 1", 0.4, 0.05, 0.5, 0.01, text="{:.0%}".format)
    columns = "x", "y", "probability"

    def sample(self) -> tuple[np.ndarray, ...]:
        return _cases(self.seed, self.strength, self.share)[:3]

    def draw(self, picture: Picture) -> None:
        _, y, probability, height = _cases(self.seed, self.strength, self.share)
        predicted, cut = probability >= self.threshold, self.threshold
        right = predicted == y
        title = "Predict 1 to the right of the threshold"
        cases = picture.panel(PROBABILITY, OUTCOME, title, width=450, height=220)
        cases.zone(cut, PROBABILITY.high, "orange", opacity=0.07)
        cases.points(probability[right], height[right], size=2.2, label="Right prediction")
        wrong = probability[~right], height[~right]
        cases.points(*wrong, "red", size=2.6, shape="cross", label="Wrong prediction")
        cases.rule(x=cut, tone="orange", width=2, dash="solid")
        cases.surface("cases", self.mover("threshold"))
        self.grip(cases, "threshold", 0.5, "Threshold", step=0.01)

        counts = []
        for outcome, positive, name in CELLS:
            counts.append(int(np.sum((y == outcome) & (predicted == positive))))
            picture.numbers[f"{name.replace(' ', '_')}s"] = counts[-1]
            corner = f"{'top' if outcome else 'bottom'} {'right' if positive else 'left'}"
            cases.corner(corner, f"{name}s", "blue" if outcome == positive else "red")
        found, missed, false, cleared = counts
        rows = [["y = 1", str(missed), str(found)], ["y = 0", str(cleared), str(false)]]
        table(picture, ["Confusion table", "Predicted 0", "Predicted 1"], rows, below=True)

        ranked = y[np.argsort(-probability)]
        across, up = (np.append(0, np.cumsum(own) / own.sum()) for own in (1 - ranked, ranked))
        sensitivity, specificity = found / (found + missed), cleared / (cleared + false)
        roc = picture.panel(FALSE_RATE, TRUE_RATE, "ROC curve", width=330, height=310)
        roc.straight(0, 1, "muted", width=1.2, dash="dotted", label="Random guessing")
        roc.line(across, up, "green", width=2, label="All thresholds")
        here = 1 - specificity, sensitivity
        roc.points(*here, "orange", size=6, shape="diamond", opacity=1, label="Your threshold")

        picture.number("sensitivity", sensitivity, "Sensitivity", text=f"{sensitivity:.0%}")
        picture.number("specificity", specificity, "Specificity", text=f"{specificity:.0%}")
        picture.number("accuracy", right.mean(), "Accuracy", text=f"{right.mean():.0%}")
        picture.number("auc", np.diff(across) @ up[1:], "AUC", decimals=2, tone="green")
        result = f"finds {found} of the {found + missed} cases with y = 1"
        if right.mean() >= 0.8 and sensitivity < 0.5:
            picture.say(
                f"The accuracy is {right.mean():.0%}, but this threshold {result}. "
                "When y = 1 is rare, a high accuracy can hide many false negatives."
            )
        else:
            picture.say(
                f"This threshold {result}. It also predicts 1 for {false} of the "
                f"{false + cleared} cases with y = 0."
            )
