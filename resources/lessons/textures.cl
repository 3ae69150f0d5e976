// Turns a picture about its middle. A wave writes part of a
// row, and so reads along a slanting line.

float2 source(float angle)
{
    float2 at = (float2)(get_global_id(0), get_global_id(1)) + 0.5f - SIDE / 2;
    float cosine = native_cos(angle), sine = native_sin(angle);
    return (float2)(cosine * at.x - sine * at.y, sine * at.x + cosine * at.y) + SIDE / 2;
}

void put(__global uchar4 *turned, float4 colour)
{
    turned[get_global_id(1) * SIDE + get_global_id(0)] = convert_uchar4(colour + 0.5f);
}

float4 fetch(__global const uchar4 *picture, int2 at)
{
    at = clamp(at, 0, SIDE - 1);
    return convert_float4(picture[at.y * SIDE + at.x]);
}

__kernel void from_buffer(__global uchar4 *turned, __global const uchar4 *picture, float angle)
{
    put(turned, fetch(picture, convert_int2(floor(source(angle)))));
}

__kernel void from_image(__global uchar4 *turned, __read_only image2d_t picture,
                         sampler_t sampler, float angle)
{
    put(turned, 255 * read_imagef(picture, sampler, source(angle)));
}

// What the texture unit does for a bilinear sample.
__kernel void by_hand(__global uchar4 *turned, __global const uchar4 *picture, float angle)
{
    float2 at = source(angle) - 0.5f, share = at - floor(at);
    int2 corner = convert_int2(floor(at));
    float4 upper = mix(fetch(picture, corner), fetch(picture, corner + (int2)(1, 0)), share.x);
    float4 lower = mix(fetch(picture, corner + (int2)(0, 1)), fetch(picture, corner + 1), share.x);
    put(turned, mix(upper, lower, share.y));
}
