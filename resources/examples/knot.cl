// A knot of glazed porcelain on a table. Two kernels make the meshes, and two draws make the picture.
#define TURN 6.2831853f
#define TUBE 0.53f
#define TABLE (-1 - TUBE)
#define BEADS 96 // along the knot, in its place when it casts shade
#define TO_LAMP (float3)(-0.58f, 0.14f, 0.8f)

// The camera looks at the origin, along -BACK.
#define DISTANCE 16.0f
#define BACK (float3)(0, -0.352f, 0.936f)
#define UP (float3)(0, 0.936f, 0.352f)

float2 round_by(float angle) { return (float2)(native_cos(angle), native_sin(angle)); }

// A trefoil goes twice round a ring, and three times through its hole.
float3 trefoil(float t) {
    const float2 through = round_by(3 * t);
    return (float3)((2 + through.x) * round_by(2 * t + TURN / 4), through.y);
}

// How much of the sky and of the lamp a point sees.
float2 openness(float3 point, float3 normal, __global const float4 *beads) {
    float covered = 0, lamp = 1;
    #pragma unroll 4
    for (int bead = 0; bead < BEADS; bead++) {
        const float3 to = beads[bead].xyz - point;
        const float squared = dot(to, to), inverse = native_rsqrt(squared), along = dot(to, TO_LAMP);
        covered += max(dot(to, normal), 0.0f) * inverse * inverse * inverse;
        const float gap = native_sqrt(max(squared - along * along, 0.0f)) - TUBE;
        lamp = min(lamp, along > 0.3f ? 0.5f + native_divide(2.6f * gap, along) : 1);
    }
    return (float2)(native_exp(-covered * (17.0f / BEADS)), smoothstep(0.0f, 1.0f, lamp));
}

// A vertex is a position, a normal and a place on the texture.
void put_vertex(__global float4 *vertex, float3 point, float3 normal, float2 place) {
    vertex[0] = (float4)(point, 1);
    vertex[1] = (float4)(normal, 0);
    vertex[2] = (float4)(place, 0, 0);
}

__kernel void make_knot(__global float4 *vertices, __global float4 *beads, uint rings, uint sides) {
    const uint number = get_global_id(0), ring = number / (sides + 1), side = number % (sides + 1);
    if (number < BEADS) beads[number] = (float4)(trefoil(number * (TURN / BEADS)), 1);
    if (ring > rings) return;
    const float t = ring % rings * TURN / rings;
    const float3 forward = normalize(trefoil(t + 0.01f) - trefoil(t - 0.01f));
    const float3 left = normalize(cross((float3)(0, 0, 1), forward));
    const float2 across = round_by(side % sides * TURN / sides);
    const float3 normal = across.x * left + across.y * cross(forward, left);
    const float travelled = (float)ring / rings + 0.016f * native_sin(3 * t); // it is faster on the outside
    put_vertex(vertices + 3 * number, trefoil(t) + TUBE * normal, normal, (float2)(46 * travelled, 5.0f * side / sides));
}

__kernel void make_table(__global float4 *vertices, uint cells) {
    const uint number = get_global_id(0), row = number / (cells + 1), column = number % (cells + 1);
    if (row > cells) return;
    const float2 place = (float2)(column, row) * (11.5f / cells) - (float2)(5.75f, 5);
    put_vertex(vertices + 3 * number, (float3)(place, TABLE), (float3)(0, 0, 1), 0.8f * place);
}

__vertex void project(__global const float4 *vertices, __global const float4 *beads) {
    __global const float4 *own = vertices + 3 * get_vertex_id();
    const float3 point = own[0].xyz, normal = own[1].xyz;
    const float2 seen = openness(point, normal, beads);
    const float away = DISTANCE - dot(point, BACK);
    set_position((float4)(3.9f * point.x, 3.9f * dot(point, UP) - 0.05f * away, away - 8, away));
    set_varying(0, (float4)(point, seen.x));
    set_varying(1, (float4)(normal, seen.y));
    set_varying(2, own[2]);
}

// What a mirror would show: a warm window where the lamp is, a cool one opposite, and the table below.
float3 room(float3 way, float lamp, float sky) {
    const float window = smoothstep(0.93f, 0.96f, dot(way, TO_LAMP));
    const float opposite = smoothstep(0.82f, 0.97f, dot(way, (float3)(0.9f, 0.3f, 0.3f)));
    const float3 walls = mix((float3)(0.42f, 0.33f, 0.26f), (float3)(0.3f, 0.34f, 0.42f), smoothstep(-0.2f, 0.2f, way.z));
    return lamp * window * (float3)(13, 12, 10) + sky * (walls + opposite * (float3)(1.6f, 2.2f, 3));
}

float3 matt_light(float3 normal, float lamp, float sky) {
    return lamp * max(dot(normal, TO_LAMP), 0.0f) * (float3)(2.2f, 1.95f, 1.6f) + sky * sky * (float3)(0.42f, 0.48f, 0.64f);
}

// Bright light rolls off, and the square root is near enough to a screen's gamma.
float4 exposed(float3 light) { return (float4)(native_sqrt(1 - native_exp(-light)), 1); }

__pixel void porcelain(read_only image2d_t pattern, sampler_t sampler) {
    const float4 point = get_varying(0), facing = get_varying(1);
    const float4 paint = sample_image(pattern, sampler, get_varying(2).xy);
    const float3 normal = fast_normalize(facing.xyz), to_eye = fast_normalize(DISTANCE * BACK - point.xyz);
    const float cosine = max(dot(normal, to_eye), 0.0f), grazing = (1 - cosine) * (1 - cosine);
    const float3 mirrored = room(2 * cosine * normal - to_eye, facing.w, point.w);
    const float3 matt = matt_light(normal, facing.w, point.w);
    const float3 blue = mix((float3)(0.002f, 0.03f, 0.2f), (float3)(0.001f, 0.006f, 0.07f), paint.z);
    const float3 glaze = mix(blue, (float3)(0.004f, 0.24f, 0.33f), paint.y) * matt;
    const float3 gold = (float3)(1, 0.52f, 0.1f) * (0.7f * mirrored + 0.6f * matt);
    set_colour(exposed(mix(glaze + (0.04f + 0.3f * grazing * grazing) * mirrored, gold, paint.x)));
}

__pixel void cloth(read_only image2d_t pattern, sampler_t sampler) {
    const float4 point = get_varying(0);
    const float weave = 1 + 0.22f * sample_image(pattern, sampler, get_varying(2).xy).y;
    const float pool = native_exp(-0.055f * dot(point.xy, point.xy));
    const float3 light = matt_light((float3)(0, 0, 1), get_varying(1).w, point.w);
    set_colour(exposed(weave * pool * (float3)(0.3f, 0.2f, 0.15f) * light));
}
