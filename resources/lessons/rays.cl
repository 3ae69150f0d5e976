// One ray for each pixel, towards the middle of the scene.
#define RT_ANY_HIT is_solid
#include <gpu_explorer/rays.h>

// An alpha test, as for leaves. This mask has no holes.
bool is_solid(RtRay ray, RtHit hit)
{
    __global const uchar *mask = ray.data;
    return mask[(hit.triangle * 64 + (uint)(8 * hit.u) * 8 + (uint)(8 * hit.v)) % 65536];
}

__kernel void view(__global uchar4 *image, __global const uint *scene,
                   __global const uchar *mask, float3 eye, uint flags)
{
    RT_STACK(stack, 64);
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    float3 ahead = -fast_normalize(eye);
    float3 right = fast_normalize(cross(ahead, (float3)(0, 1, 0)));
    float2 at = (float2)(x + 0.5f - width / 2, (int)get_global_size(1) / 2 - 0.5f - y) / width;
    RtRay ray = {eye, ahead + at.x * right + at.y * cross(right, ahead), 0, 100, flags, mask};

    RtHit hit = rt_closest_hit(scene, ray, stack);

    float3 colour = (float3)(0.1f, 0.13f, 0.2f);
    if (hit.triangle != RT_MISS) {
        float light = dot(rt_normal(scene, hit), (float3)(0.48f, 0.8f, 0.36f));
        float3 tint = 0.65f + 0.35f * native_cos(2.4f * hit.instance + (float3)(0, 2, 4));
        colour = tint * (0.55f + 0.45f * light);
    }
    image[y * width + x] = (uchar4)(convert_uchar3(255 * colour), 255);
}
