// Each object is a small square, with its own place in a grid of 12 x 12.
__vertex void place(uint object) {
    const float2 corner = (float2)(get_vertex_id() & 1, get_vertex_id() >> 1);
    const float2 cell = (float2)(object / 12, object % 12);
    set_position((float4)((cell + 0.0625f + 0.875f * corner) / 6 - 1, 0.5f, 1));
    set_varying(0, (float4)(2 * corner - 1, 0, 0));
}

void paint(float3 tint, float pattern) { set_colour((float4)(tint * (0.75f + 0.25f * native_cos(pattern)), 1)); }

// Four materials. A change of shader is a change of state; a change of arguments is none.
__pixel void material0(void) { paint((float3)(1, 0.5f, 0.2f), 9 * fast_length(get_varying(0).xy)); }
__pixel void material1(void) { paint((float3)(0.2f, 0.7f, 1), 9 * get_varying(0).x); }
__pixel void material2(void) { paint((float3)(0.4f, 0.9f, 0.4f), 6 * (get_varying(0).x + get_varying(0).y)); }
__pixel void material3(void) { paint((float3)(0.9f, 0.4f, 0.9f), 12 * get_varying(0).x * get_varying(0).y); }

// Work that does not depend on the draws: particles that slow down.
__kernel void drift(__global float *speeds, int steps) {
    float speed = speeds[get_global_id(0)];
    for (int step = 0; step < steps; step++) speed *= 0.998046875f;
    speeds[get_global_id(0)] = speed;
}
