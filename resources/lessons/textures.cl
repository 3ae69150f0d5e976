// Turns a picture about its middle. A wave writes
// part of a row, and so reads along a slanting line.

float2 source(float angle)
{
    float x = get_global_id(0) + 0.5f - SIDE / 2;
    float y = get_global_id(1) + 0.5f - SIDE / 2;
    float c = native_cos(angle), s = native_sin(angle);
    return (float2)(c * x - s * y, s * x + c * y) + SIDE / 2;
}

void put(__global uchar4 *turned, float4 colour)
{
    int i = get_global_id(1) * SIDE + get_global_id(0);
    turned[i] = convert_uchar4(colour + 0.5f);
}

float4 fetch(__global const uchar4 *picture, int2 at)
{
    at = clamp(at, 0, SIDE - 1);
    return convert_float4(picture[at.y * SIDE + at.x]);
}

__kernel void from_image(__global uchar4 *turned,
    __read_only image2d_t picture, sampler_t sampler,
    float angle)
{
    float2 at = source(angle);
    float4 c = read_imagef(picture, sampler, at);
    put(turned, 255 * c);
}

__kernel void from_buffer(__global uchar4 *turned,
    __global const uchar4 *picture, float angle)
{
    int2 at = convert_int2(floor(source(angle)));
    put(turned, fetch(picture, at));
}

// What the texture unit does for a bilinear sample.
__kernel void by_hand(__global uchar4 *turned,
    __global const uchar4 *picture, float angle)
{
    float2 at = source(angle) - 0.5f, share = at - floor(at);
    int2 corner = convert_int2(floor(at));
    float4 a = fetch(picture, corner);
    float4 b = fetch(picture, corner + (int2)(1, 0));
    float4 c = fetch(picture, corner + (int2)(0, 1));
    float4 d = fetch(picture, corner + 1);
    float4 upper = mix(a, b, share.x), lower = mix(c, d, share.x);
    put(turned, mix(upper, lower, share.y));
}
