"""Bit manipulation that the vector and scalar units share."""

from explorer.isa.formula import U32, Expr, where


def field_mask(width: Expr, offset: Expr) -> Expr:
    return (1 << width) - 1 << offset


def extract(value: Expr, offset: Expr, width: Expr) -> Expr:
    """`width` bits from `offset`, sign-extended if `value` is signed."""
    spare = value.type.bits - width
    field = value >> offset
    return where(width == 0, 0, where(width >= value.type.bits, field, field << spare >> spare))


def leading_zeros(value: Expr) -> Expr:
    """-1 if no bit is set."""
    return where(value == 0, -1, value.call("ctlz").to(U32))


def leading_sign_bits(value: Expr) -> Expr:
    return leading_zeros(where(value < 0, ~value, value))


def trailing_zeros(value: Expr) -> Expr:
    return where(value == 0, -1, value.call("cttz").to(U32))


def set_bits(value: Expr) -> Expr:
    return value.call("ctpop").to(U32)
