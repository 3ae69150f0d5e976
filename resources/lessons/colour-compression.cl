// A sunset, in which the bits of `grain` are random in each channel.
uchar4 picture(uint x, uint y, uint grain) {
    const float2 at = (float2)(x, y) / 512;
    float3 colour = mix((float3)(40, 50, 130), (float3)(250, 140, 70), min(at.y / 0.7f, 1.0f));
    if (fast_distance(at, (float2)(1.3f, 0.55f)) < 0.2f) colour = (float3)(255, 230, 150);
    if (at.y > 0.7f + 0.04f * native_sin(7 * at.x)) colour = (float3)(30, 25, 55);
    uint noise = (x + 4099 * y) * 0x9E3779B1;
    noise = (noise ^ noise >> 15) * 0x85EBCA6B;
    noise = (noise ^ noise >> 13) * 0xC2B2AE35;
    return convert_uchar4((float4)(colour, 255)) ^ as_uchar4((noise ^ noise >> 16) & grain * 0x01010101);
}

// One triangle that covers the screen.
__vertex void cover(void) {
    set_position((float4)(get_vertex_id() == 1 ? 3 : -1, get_vertex_id() == 2 ? 3 : -1, 0.5f, 1));
}

__pixel void shade(uint grain) {
    const float4 at = get_pixel_position();
    set_colour(convert_float4(picture(at.x, at.y, grain)) / 255);
}

// The same picture, without the graphics pipeline.
__kernel void store(__global uchar4 *frame, uint grain) {
    const uint x = get_global_id(0), y = get_global_id(1);
    frame[y * get_global_size(0) + x] = picture(x, y, grain);
}
