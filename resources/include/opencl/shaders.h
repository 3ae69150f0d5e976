// What vertex and pixel shaders have besides OpenCL's own functions; see docs/graphics.md.
// explorer/compiler/shaders.py turns the __shader calls into registers and instructions.
#pragma once

#define __vertex __kernel
#define __pixel __kernel

int __shader_vertex_input(int number) __attribute__((const));
int __shader_pixel_input(int number) __attribute__((const));
float __shader_varying(int number, int channel) __attribute__((const));
void __shader_position(float4 value);
void __shader_set_varying(int number, float4 value) __attribute__((nomerge));
void __shader_colour(float4 value);
void __shader_discard(void);
float4 __shader_gradient(int axis, float4 value) __attribute__((const, convergent, nomerge));

__BUILTIN uint get_vertex_id(void) { return __shader_vertex_input(0); }
__BUILTIN uint get_instance_id(void) { return __shader_vertex_input(1); }
__BUILTIN void set_position(float4 clip) { __shader_position(clip); }
__BUILTIN void set_varying(int number, float4 value) { __shader_set_varying(number, value); }

__BUILTIN float4 get_varying(int number) {
    return (float4)(__shader_varying(number, 0), __shader_varying(number, 1), __shader_varying(number, 2),
                    __shader_varying(number, 3));
}
__BUILTIN float4 get_pixel_position(void) {
    const int4 bits = {__shader_pixel_input(0), __shader_pixel_input(1), __shader_pixel_input(2), __shader_pixel_input(3)};
    return __builtin_astype(bits, float4);
}
__BUILTIN int is_front_facing(void) { return __shader_pixel_input(4) != 0; }
__BUILTIN void set_colour(float4 colour) { __shader_colour(colour); }
__BUILTIN void discard_pixel(void) { __shader_discard(); }

#ifdef __R600__
__BUILTIN float4 __gradient(int axis, float4 value) { return __shader_gradient(axis, value); }
__BUILTIN float4 sample_image(read_only image2d_t image, sampler_t sampler, float2 at) {
    return __sample(__2d, __HEADER(image), 2, __HEADER(sampler), (float4)(at, 0, 1));
}
#else
float __in_whole_quads(float value) __asm("llvm.amdgcn.wqm.f32");
float4 __sample_by_quad(int, float, float, int8, int4, bool, int, int)
    __asm("llvm.amdgcn.image.sample.2d.v4f32.f32.v8i32.v4i32");
#define __FROM_QUAD(value, a, b, c, d) \
    __builtin_astype(__builtin_amdgcn_ds_swizzle(__builtin_astype(value, int), 0x8000 | a | b << 2 | c << 4 | d << 6), float)
__BUILTIN float __gradient(int axis, float v) {
    return __in_whole_quads(axis ? __FROM_QUAD(v, 2, 3, 2, 3) - __FROM_QUAD(v, 0, 1, 0, 1)
                                 : __FROM_QUAD(v, 1, 1, 3, 3) - __FROM_QUAD(v, 0, 0, 2, 2));
}
__BUILTIN float4 sample_image(read_only image2d_t image, sampler_t sampler, float2 at) {
    return __sample_by_quad(15, at.x, at.y, __view(__HEADER(image), 0), *(__constant int4 *)__HEADER(sampler), false, 0, 0);
}
#endif

#ifdef __R600__
#define __GRADIENTS(name, axis)                                                          \
    __BUILTIN float name(float v) { return __gradient(axis, (float4)(v, 0, 0, 0)).x; }   \
    __BUILTIN float2 name(float2 v) { return __gradient(axis, (float4)(v, 0, 0)).xy; }   \
    __BUILTIN float3 name(float3 v) { return __gradient(axis, (float4)(v, 0)).xyz; }     \
    __BUILTIN float4 name(float4 v) { return __gradient(axis, v); }
#else
#define __GRADIENTS(name, axis)                                                   \
    __BUILTIN float name(float v) { return __gradient(axis, v); }                 \
    __BUILTIN float2 name(float2 v) { return (float2)(name(v.x), name(v.y)); }    \
    __BUILTIN float3 name(float3 v) { return (float3)(name(v.xy), name(v.z)); }   \
    __BUILTIN float4 name(float4 v) { return (float4)(name(v.xy), name(v.zw)); }
#endif
__GRADIENTS(ddx, 0)
__GRADIENTS(ddy, 1)
