// Once for each corner: where it lies in clip space, and its colour.
__vertex void place(__global const float4 *corners, __global const float4 *colours) {
    set_position(corners[get_vertex_id()]);
    set_varying(0, colours[get_vertex_id()]);
}

// Once for each pixel inside. The varying arrives as a blend of the three corners' colours.
__pixel void paint(void) {
    set_colour(native_sqrt(get_varying(0)));
}
