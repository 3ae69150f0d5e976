; Each work-item takes two doubles through y = y * a + b.
; A round of the loop is four such steps for each.
;
; A double fills two channels, with its low word first.
; T2 holds the two values, T3 a and b, and T1.X the rounds left.
; In an operation, the last slot names the sources' low words,
; and the others their high words. A * ends a bundle.

.section .AMDGPU.config
.long 166100
.long 4
.text
; One FMA_64 takes the slots x to w. The t slot runs the loop.
fused:
    ALU 6, @16, KC0[CB0:0-32], KC1[]
    TEX 1 @12
    LOOP_START_DX10 @8
    ALU_PUSH_BEFORE 33, @23, KC0[], KC1[]
    JUMP @7 POP:1
    LOOP_BREAK @7
    POP @7 POP:1
    END_LOOP @3
    MEM_RAT_CACHELESS STORE_RAW T2.XYZW, T0.X, 1
    CF_END
Fetch clause starting at 12:
    VTX_READ_128 T2.XYZW, T0.Y, 0, #1
    VTX_READ_128 T3.XYZW, T0.Z, 0, #1
ALU clause starting at 16:
    MULADD_UINT24 * T0.W, T1.X, KC0[1].Z, T0.X
    LSHL * T0.W, T0.W, 4
    MOV   T1.X, KC0[3].X
    ADD_INT   T0.Y, T0.W, KC0[2].Z
    MOV   T0.Z, KC0[2].W
    ADD_INT * T0.W, T0.W, KC0[2].Y
    LSHR * T0.X, T0.W, 2
ALU clause starting at 23:
    FMA_64   T2.X, T2.Y, T3.Y, T3.W
    FMA_64   T2.Y, T2.Y, T3.Y, T3.W
    FMA_64   T2.Z (MASKED), T2.Y, T3.Y, T3.W
    FMA_64   T2.W (MASKED), T2.X, T3.X, T3.Z
    ADD_INT * T1.X, T1.X, -1

    FMA_64   T2.X (MASKED), T2.W, T3.Y, T3.W
    FMA_64   T2.Y (MASKED), T2.W, T3.Y, T3.W
    FMA_64   T2.Z, T2.W, T3.Y, T3.W
    FMA_64 * T2.W, T2.Z, T3.X, T3.Z

    FMA_64   T2.X, T2.Y, T3.Y, T3.W
    FMA_64   T2.Y, T2.Y, T3.Y, T3.W
    FMA_64   T2.Z (MASKED), T2.Y, T3.Y, T3.W
    FMA_64 * T2.W (MASKED), T2.X, T3.X, T3.Z

    FMA_64   T2.X (MASKED), T2.W, T3.Y, T3.W
    FMA_64   T2.Y (MASKED), T2.W, T3.Y, T3.W
    FMA_64   T2.Z, T2.W, T3.Y, T3.W
    FMA_64 * T2.W, T2.Z, T3.X, T3.Z

    FMA_64   T2.X, T2.Y, T3.Y, T3.W
    FMA_64   T2.Y, T2.Y, T3.Y, T3.W
    FMA_64   T2.Z (MASKED), T2.Y, T3.Y, T3.W
    FMA_64 * T2.W (MASKED), T2.X, T3.X, T3.Z

    FMA_64   T2.X (MASKED), T2.W, T3.Y, T3.W
    FMA_64   T2.Y (MASKED), T2.W, T3.Y, T3.W
    FMA_64   T2.Z, T2.W, T3.Y, T3.W
    FMA_64 * T2.W, T2.Z, T3.X, T3.Z

    FMA_64   T2.X, T2.Y, T3.Y, T3.W
    FMA_64   T2.Y, T2.Y, T3.Y, T3.W
    FMA_64   T2.Z (MASKED), T2.Y, T3.Y, T3.W
    FMA_64 * T2.W (MASKED), T2.X, T3.X, T3.Z

    FMA_64   T2.X (MASKED), T2.W, T3.Y, T3.W
    FMA_64   T2.Y (MASKED), T2.W, T3.Y, T3.W
    FMA_64   T2.Z, T2.W, T3.Y, T3.W
    FMA_64   T2.W, T2.Z, T3.X, T3.Z
    PRED_SETE_INT * ExecMask,PredicateBit (MASKED), T1.X, 0.0

.section .AMDGPU.config
.long 166100
.long 4
.text
; MUL_64 takes four slots too, but ADD_64 only two.
separate:
    ALU 6, @16, KC0[CB0:0-32], KC1[]
    TEX 1 @12
    LOOP_START_DX10 @8
    ALU_PUSH_BEFORE 49, @23, KC0[], KC1[]
    JUMP @7 POP:1
    LOOP_BREAK @7
    POP @7 POP:1
    END_LOOP @3
    MEM_RAT_CACHELESS STORE_RAW T2.XYZW, T0.X, 1
    CF_END
Fetch clause starting at 12:
    VTX_READ_128 T2.XYZW, T0.Y, 0, #1
    VTX_READ_128 T3.XYZW, T0.Z, 0, #1
ALU clause starting at 16:
    MULADD_UINT24 * T0.W, T1.X, KC0[1].Z, T0.X
    LSHL * T0.W, T0.W, 4
    MOV   T1.X, KC0[3].X
    ADD_INT   T0.Y, T0.W, KC0[2].Z
    MOV   T0.Z, KC0[2].W
    ADD_INT * T0.W, T0.W, KC0[2].Y
    LSHR * T0.X, T0.W, 2
ALU clause starting at 23:
    MUL_64   T2.X, T2.Y, T3.Y
    MUL_64   T2.Y, T2.Y, T3.Y
    MUL_64   T2.Z (MASKED), T2.Y, T3.Y
    MUL_64   T2.W (MASKED), T2.X, T3.X
    ADD_INT * T1.X, T1.X, -1

    MUL_64   T2.X (MASKED), T2.W, T3.Y
    MUL_64   T2.Y (MASKED), T2.W, T3.Y
    MUL_64   T2.Z, T2.W, T3.Y
    MUL_64 * T2.W, T2.Z, T3.X

    ADD_64   T2.X, T2.Y, T3.W
    ADD_64   T2.Y, T2.X, T3.Z
    ADD_64   T2.Z, T2.W, T3.W
    ADD_64 * T2.W, T2.Z, T3.Z

    MUL_64   T2.X, T2.Y, T3.Y
    MUL_64   T2.Y, T2.Y, T3.Y
    MUL_64   T2.Z (MASKED), T2.Y, T3.Y
    MUL_64 * T2.W (MASKED), T2.X, T3.X

    MUL_64   T2.X (MASKED), T2.W, T3.Y
    MUL_64   T2.Y (MASKED), T2.W, T3.Y
    MUL_64   T2.Z, T2.W, T3.Y
    MUL_64 * T2.W, T2.Z, T3.X

    ADD_64   T2.X, T2.Y, T3.W
    ADD_64   T2.Y, T2.X, T3.Z
    ADD_64   T2.Z, T2.W, T3.W
    ADD_64 * T2.W, T2.Z, T3.Z

    MUL_64   T2.X, T2.Y, T3.Y
    MUL_64   T2.Y, T2.Y, T3.Y
    MUL_64   T2.Z (MASKED), T2.Y, T3.Y
    MUL_64 * T2.W (MASKED), T2.X, T3.X

    MUL_64   T2.X (MASKED), T2.W, T3.Y
    MUL_64   T2.Y (MASKED), T2.W, T3.Y
    MUL_64   T2.Z, T2.W, T3.Y
    MUL_64 * T2.W, T2.Z, T3.X

    ADD_64   T2.X, T2.Y, T3.W
    ADD_64   T2.Y, T2.X, T3.Z
    ADD_64   T2.Z, T2.W, T3.W
    ADD_64 * T2.W, T2.Z, T3.Z

    MUL_64   T2.X, T2.Y, T3.Y
    MUL_64   T2.Y, T2.Y, T3.Y
    MUL_64   T2.Z (MASKED), T2.Y, T3.Y
    MUL_64 * T2.W (MASKED), T2.X, T3.X

    MUL_64   T2.X (MASKED), T2.W, T3.Y
    MUL_64   T2.Y (MASKED), T2.W, T3.Y
    MUL_64   T2.Z, T2.W, T3.Y
    MUL_64 * T2.W, T2.Z, T3.X

    ADD_64   T2.X, T2.Y, T3.W
    ADD_64   T2.Y, T2.X, T3.Z
    ADD_64   T2.Z, T2.W, T3.W
    ADD_64   T2.W, T2.Z, T3.Z
    PRED_SETE_INT * ExecMask,PredicateBit (MASKED), T1.X, 0.0

; target: r600--cypress
; kernel: {"name": "fused", "symbol": "fused", "arguments": [{"name": "y", "kind": "buffer", "type_name": "double*", "offset": 36, "size": 4, "element": "float64", "element_size": 8}, {"name": "x", "kind": "buffer", "type_name": "double*", "offset": 40, "size": 4, "element": "float64", "element_size": 8}, {"name": "terms", "kind": "buffer", "type_name": "double*", "offset": 44, "size": 4, "element": "float64", "element_size": 8}, {"name": "rounds", "kind": "value", "type_name": "uint", "offset": 48, "size": 4, "element": "uint32", "element_size": 4}], "argument_bytes": 52}
; kernel: {"name": "separate", "symbol": "separate", "arguments": [{"name": "y", "kind": "buffer", "type_name": "double*", "offset": 36, "size": 4, "element": "float64", "element_size": 8}, {"name": "x", "kind": "buffer", "type_name": "double*", "offset": 40, "size": 4, "element": "float64", "element_size": 8}, {"name": "terms", "kind": "buffer", "type_name": "double*", "offset": 44, "size": 4, "element": "float64", "element_size": 8}, {"name": "rounds", "kind": "value", "type_name": "uint", "offset": 48, "size": 4, "element": "uint32", "element_size": 4}], "argument_bytes": 52}
