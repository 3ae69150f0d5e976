// A costly pixel shader, and two kinds of geometry to put it on.

float4 rippled(float3 tint) {
    const float2 at = get_pixel_position().xy;
    float height = 0;
    for (int drop = 0; drop < 48; drop++) {
        const float2 centre = (float2)(drop * 97 % 256, drop * drop * 29 % 256);
        height += native_sin(0.2f * fast_distance(at, centre));
    }
    return (float4)(tint * (0.7f + 0.03f * height), 1);
}

__pixel void solid(void) { set_colour(rippled(get_varying(0).xyz)); }

// The same, but it may leave holes in each tile of 8 x 8.
__pixel void pierced(float hole) {
    const float2 tile = get_pixel_position().xy / 8;
    if (8 * fast_length(tile - floor(tile) - 0.5f) < hole) discard_pixel();
    set_colour(rippled(get_varying(0).xyz));
}

// A grid that covers the screen.
__vertex void grid(uint cells) {
    const float2 corner = (float2)(get_vertex_id() % (cells + 1), get_vertex_id() / (cells + 1));
    set_position((float4)(corner * (2.0f / cells) - 1, 0.5f, 1));
    set_varying(0, (float4)(0.2f, 0.7f, 1, 1));
}

// Each instance is one card of a stack.
__vertex void card(uint cards, int nearest_first) {
    const uint place = nearest_first ? get_instance_id() : cards - 1 - get_instance_id();
    const float depth = (place + 0.5f) / cards;
    const float2 corner = (float2)(get_vertex_id() & 1, get_vertex_id() >> 1);
    set_position((float4)(1.625f * corner + 0.375f * depth - 1, depth, 1));
    set_varying(0, (float4)(1 - 0.8f * depth, 0.6f, 0.2f + 0.8f * depth, 1));
}
