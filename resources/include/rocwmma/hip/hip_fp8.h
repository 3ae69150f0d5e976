// rocWMMA's host code needs these types to parse. None of our chips has 8-bit floats, so a kernel cannot convert one.
#pragma once

typedef unsigned char __hip_fp8_storage_t;

#define __FLOAT8(name)                     \
    struct __hip_fp8_##name {              \
        __hip_fp8_storage_t __x;           \
        __hip_fp8_##name() = default;      \
        __host__ __hip_fp8_##name(float);  \
        __host__ operator float() const;   \
    };
__FLOAT8(e4m3) __FLOAT8(e5m2) __FLOAT8(e4m3_fnuz) __FLOAT8(e5m2_fnuz)
