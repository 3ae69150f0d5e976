"""TeraScale's mnemonics, mapped to the table of operations."""

from explorer.isa.microcode import Access
from explorer.isa.operations.vliw import SET_TESTS

# Only the t unit has these. A VLIW4 chip repeats them across its slots.
TRANSCENDENTAL = {
    "MULLO_INT": "v_mul_lo_u32",
    "MULLO_UINT": "v_mul_lo_u32",
    "MULHI": "v_mul_hi_u32",
    "MULHI_INT": "v_mul_hi_i32",
    "RECIP_IEEE": "v_rcp_f32",
    "RECIP_CLAMPED": "v_rcp_clamp_f32",
    "RECIP_FF": "v_rcp_legacy_f32",
    "RECIPSQRT_FF": "v_rsq_legacy_f32",
    "LOG_CLAMPED": "v_log_clamp_f32",
    "MUL_LIT": "v_mullit_f32",
    "RECIP_UINT": "v_rcp_u32",
    "RECIPSQRT_IEEE": "v_rsq_f32",
    "RECIPSQRT_CLAMPED": "v_rsq_clamp_f32",
    "SQRT_IEEE": "v_sqrt_f32",
    "EXP_IEEE": "v_exp_f32",
    "LOG_IEEE": "v_log_f32",
    "SIN": "v_sin_f32",
    "COS": "v_cos_f32",
    "INT_TO_FLT": "v_cvt_f32_i32",
    "UINT_TO_FLT": "v_cvt_f32_u32",
    "FLT_TO_UINT": "v_cvt_u32_f32",
    "RECIP_64": "v_rcp_seed",
    "RECIPSQRT_64": "v_rsq_seed",
    "SQRT_64": "v_sqrt_seed",
}
# The t unit lacks these.
VECTOR_ONLY = {
    "SAD_ACCUM_UINT": "v_sad_u8",
    "SAD_ACCUM_HI_UINT": "v_sad_hi_u8",
    "MBCNT_32HI_INT": "v_mbcnt_hi_u32_b32",
}
ALU = {
    **TRANSCENDENTAL,
    **VECTOR_ONLY,
    "MOV": "v_mov_b32",
    "MOVA_INT": "v_mov_b32",
    "ADD": "v_add_f32",
    "MUL": "v_mul_legacy_f32",
    "MUL_IEEE": "v_mul_f32",
    "MULADD": "v_mad_legacy_f32",
    "MULADD_IEEE": "v_mad_f32",
    "FMA": "v_fma_f32",
    "MIN": "v_min_legacy_f32",
    "MAX": "v_max_legacy_f32",
    "MIN_DX10": "v_min_f32",
    "MAX_DX10": "v_max_f32",
    "FRACT": "v_fract_f32",
    "TRUNC": "v_trunc_f32",
    "CEIL": "v_ceil_f32",
    "FLOOR": "v_floor_f32",
    "RNDNE": "v_rndne_f32",
    "FLT_TO_INT": "v_cvt_i32_f32",
    "FLT32_TO_FLT16": "v_cvt_f16_f32",
    "FLT16_TO_FLT32": "v_cvt_f32_f16",
    "ADD_INT": "v_add_u32",
    "SUB_INT": "v_sub_u32",
    "ADDC_UINT": "v_carry_u32",
    "SUBB_UINT": "v_borrow_u32",
    "MIN_INT": "v_min_i32",
    "MAX_INT": "v_max_i32",
    "MIN_UINT": "v_min_u32",
    "MAX_UINT": "v_max_u32",
    "MUL_UINT24": "v_mul_u32_u24",
    "MUL_INT24": "v_mul_i32_i24",
    "MULHI_UINT24": "v_mul_hi_u32_u24",
    "MULHI_INT24": "v_mul_hi_i32_i24",
    "MULADD_UINT24": "v_mad_u32_u24",
    "MULADD_INT24": "v_mad_i32_i24",
    "AND_INT": "v_and_b32",
    "OR_INT": "v_or_b32",
    "XOR_INT": "v_xor_b32",
    "NOT_INT": "v_not_b32",
    "LSHL": "v_lshl_b32",
    "LSHR": "v_lshr_b32",
    "ASHR": "v_ashr_i32",
    "BFE_UINT": "v_bfe_u32",
    "BFE_INT": "v_bfe_i32",
    "BFI_INT": "v_bfi_b32",
    "BFM_INT": "v_bfm_b32",
    "BIT_ALIGN_INT": "v_alignbit_b32",
    "BYTE_ALIGN_INT": "v_alignbyte_b32",
    "BFREV_INT": "v_bfrev_b32",
    "BCNT_INT": "v_popcount_b32",
    "FFBH_UINT": "v_ffbh_u32",
    "FFBH_INT": "v_ffbh_i32",
    "FFBL_INT": "v_ffbl_b32",
}
for _test, _compare in zip(SET_TESTS, ("eq", "gt", "ge", "ne"), strict=True):
    ALU |= {
        f"SET{_test}": f"v_set{_test}_one_f32",
        f"SET{_test}_DX10": f"v_set{_test}_f32",
        f"SET{_test}_INT": f"v_set{_test}_i32",
        f"SET{_test}_UINT": f"v_set{_test}_u32",
        f"CND{_test}": f"v_choose{_test}_f32",
        f"CND{_test}_INT": f"v_choose{_test}_i32",
        f"PRED_SET{_test}": f"v_cmp_{_compare.replace('ne', 'neq')}_f32",
        f"PRED_SET{_test}_INT": f"v_cmp_{_compare}_i32",
    }

# Each of x to w multiplies, and each gets the sum of the four products.
DOTS = {"DOT4": "v_mul_legacy_f32", "DOT4_IEEE": "v_mul_f32"}

# The operation, and how many slots it takes.
DOUBLES = {
    "ADD_64": ("v_add_f64", 2),
    "MIN_64": ("v_min_f64", 2),
    "MAX_64": ("v_max_f64", 2),
    "MUL_64": ("v_mul_f64", 4),
    "FMA_64": ("v_fma_f64", 4),
    "FLT64_TO_FLT32": ("v_cvt_f32_f64", 2),
    "FLT32_TO_FLT64": ("v_cvt_f64_f32", 2),
    **{f"SET{test}_64": (f"v_set{test}_f64", 2) for test in SET_TESTS},
}

# Their last source is the result of another slot of the same bundle. By unit: the unit that gives it.
_NEXT, _TWO_ON = {0: 1, 1: 2, 2: 3}, {0: 2, 1: 3}
DEPENDENT = {
    "DOT": ("v_mad_legacy_f32", _NEXT),
    "DOT_IEEE": ("v_mad_f32", _NEXT),
    "SAD_ACCUM_PREV_UINT": ("v_sad_u8", _NEXT),
    "BCNT_ACCUM_PREV_INT": ("v_bcnt_u32_b32", _NEXT),
    "MBCNT_32LO_ACCUM_PREV_INT": ("v_mbcnt_lo_u32_b32", {0: 1}),
    "ADD_PREV": ("v_add_f32", _TWO_ON),
    "MUL_PREV": ("v_mul_legacy_f32", _TWO_ON),
    "MUL_IEEE_PREV": ("v_mul_f32", _TWO_ON),
    "MULADD_PREV": ("v_mad_legacy_f32", _TWO_ON),
    "MULADD_IEEE_PREV": ("v_mad_f32", _TWO_ON),
}

ATOMICS = {
    "ADD": Access.ADD,
    "SUB": Access.SUBTRACT,
    "RSUB": Access.SUBTRACT_FROM,
    "AND": Access.AND,
    "OR": Access.OR,
    "XOR": Access.XOR,
    "MIN_INT": Access.MIN_SIGNED,
    "MIN_UINT": Access.MIN_UNSIGNED,
    "MAX_INT": Access.MAX_SIGNED,
    "MAX_UINT": Access.MAX_UNSIGNED,
    "INC_UINT": Access.INCREMENT,
    "DEC_UINT": Access.DECREMENT,
    **dict.fromkeys(("WRXCHG", "XCHG_INT", "XCHG"), Access.SWAP),
    **dict.fromkeys(("CMPST", "CMPXCHG_INT", "CMP_XCHG"), Access.COMPARE_SWAP),
}
# Without `LDS_` or `GDS_`, and without `_RET`: the access, and its bytes.
LDS = {name: (access, 4) for name, access in ATOMICS.items()} | {
    "READ": (Access.LOAD, 4),
    "UBYTE_READ": (Access.LOAD, 1),
    "BYTE_READ": (Access.LOAD_SIGNED, 1),
    "USHORT_READ": (Access.LOAD, 2),
    "SHORT_READ": (Access.LOAD_SIGNED, 2),
    "WRITE": (Access.STORE, 4),
    "BYTE_WRITE": (Access.STORE, 1),
    "SHORT_WRITE": (Access.STORE, 2),
}
