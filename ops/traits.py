"""Properties that many operators share, and that rules ask for instead of listing operators."""

from enum import StrEnum


class Trait(StrEnum):
    """An operator states its traits once, beside its shape rule. `rewrite` takes a trait in place of an operator."""

    ELEMENTWISE = "(elementwise)"  # one result, each element of which depends on the operands' at that place
    COMMUTATIVE = "(commutative)"  # two operands may swap places
    MOVES_DATA = "(moves data)"  # each element of a result is a copy of an operand's, or a constant
    WEIGHTED_SUM = "(weighted sum)"  # it sums products in an order that no runtime defines
    RANDOM = "(random)"  # it is never folded or merged
    RANDOM_IN_TRAINING = "(random in training)"  # likewise, if it has a third operand, which switches that on
    SIZE_DEPENDS_ON_DATA = "(size depends on data)"
