// A path tracer: spheres on a floor, under a bright sky.
// The first half is what a path does. The second half puts
// it together twice: as one megakernel, and as split
// kernels that pass their paths on through memory.

// Every product is rounded before it is added, so that both
// ways draw exactly the same picture.
#pragma OPENCL FP_CONTRACT OFF

#define SPHERES 64 // a power of two
#define WIDE_NODES 21 // with four children each
#define FLOOR SPHERES
#define MISS (-1)
#define GROUP 64
enum { MATTE, METAL, GLASS, MARBLE, MATERIALS };

typedef struct { float3 from, along, tint; } Path;
typedef struct { float distance; int object; } Hit;
typedef struct { float4 low, high; } Box;

#define INLINE static inline __attribute__((always_inline))
#define SCENE __global const Box *boxes, \
              __global const float4 *spheres

uint hash(uint x)
{
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

// Three numbers in [0, 1), fixed by the seed.
float3 random3(uint seed)
{
    uint h = hash(seed);
    uint3 bits = (uint3)(h, h >> 10, h >> 20) & 1023;
    return convert_float3(bits) * (1.0f / 1024);
}

float3 unit(float3 v) { return v * native_rsqrt(dot(v, v)); }

Path camera(uint path)
{
    uint pixel = path / SAMPLES;
    float3 jitter = random3(path * 16);
    float u = (pixel % WIDTH + jitter.x) / WIDTH - 0.5f;
    float v = (pixel / WIDTH + jitter.y - HEIGHT / 2) / WIDTH;
    float3 along = (float3)(u, -0.4f - 0.92f * v, 0.92f - 0.4f * v);
    return (Path){(float3)(0.3f, 2.6f, -6.2f), unit(along), 1.0f};
}

INLINE void test_sphere(Hit *hit, float3 from, float3 along, int object,
                        __global const float4 *spheres)
{
    float4 sphere = spheres[object];
    float3 to = sphere.xyz - from;
    float middle = dot(to, along);
    float square = middle * middle - dot(to, to) + sphere.w * sphere.w;
    float half_chord = native_sqrt(fmax(square, 0.0f));
    float t = middle - half_chord;
    t = t > 0.002f ? t : middle + half_chord;
    if (square > 0 && t > 0.002f && t < hit->distance)
        *hit = (Hit){t, object};
}

// The tree is implicit: node 1 is the root, node n has the
// children 2n and 2n + 1, and the last level is the spheres.
INLINE Hit trace(float3 from, float3 along, SCENE)
{
    Hit hit = {1e30f, MISS};
    if (along.y < 0 && from.y > 0)
        hit = (Hit){-from.y / along.y, FLOOR};
    float3 inverse = native_recip(along);
#if defined EVERY_SPHERE // the check on the other two
    for (int object = 0; object < SPHERES; object++)
        test_sphere(&hit, from, along, object, spheres);
#elif defined ACCELERATED
    // The accelerator tests four boxes, and sorts those that
    // are hit. Spheres are procedural nodes, left to us.
    ulong base = (ulong)boxes >> 8, stack = 0;
    uint4 tree = (uint4)(base, base >> 32 | 6 << 23 | 1u << 31, ~0u, 8u << 28);
    uint node = 0;
    do {
        if (node < WIDE_NODES) {
            uint4 hits = __builtin_amdgcn_image_bvh_intersect_ray(
                16 * node + 5, hit.distance, from.xyzz, along.xyzz, inverse.xyzz, tree);
            for (int k = 3; k >= 0; k--)
                stack = hits[k] == ~0u ? stack : stack << 7 | hits[k] >> 4;
        } else {
            test_sphere(&hit, from, along, node - WIDE_NODES, spheres);
        }
        node = stack & 127;
        stack >>= 7;
    } while (node);
#else
    uint node = 1;
    do {
        bool enter = false;
        if (node < SPHERES) {
            float3 a = (boxes[node].low.xyz - from) * inverse;
            float3 b = (boxes[node].high.xyz - from) * inverse;
            float3 near = fmin(a, b), far = fmax(a, b);
            enter = fmax(fmax(near.x, near.y), fmax(near.z, 0.0f))
                 <= fmin(fmin(far.x, far.y), fmin(far.z, hit.distance));
        } else {
            test_sphere(&hit, from, along, node - SPHERES, spheres);
        }
        // Down, or else on to the next sibling or uncle.
        uint next = node + 1;
        node = enter ? 2 * node : next >> (31 - clz(next & -next));
    } while (node != 1);
#endif
    return hit;
}

float3 sky(Path path)
{
    float up = fmax(path.along.y, 0.0f);
    return path.tint * (1.0f - up * (float3)(0.5f, 0.3f, 0.0f));
}

int material_of(int object)
{
    return object == FLOOR ? MATTE : hash(object + 1) >> 30;
}

// Gradient noise: a random slope at each corner of a cell.
INLINE float noise(float3 p)
{
    float3 cell = floor(p), f = p - cell;
    float3 s = f * f * (3.0f - 2.0f * f);
    int3 c = convert_int3(cell);
    float sum = 0.0f;
    #pragma unroll
    for (int k = 0; k < 8; k++) {
        int x = k & 1, y = k >> 1 & 1, z = k >> 2;
        float3 slope = random3(c.x + x + 57 * (c.y + y) + 113 * (c.z + z)) - 0.5f;
        sum += dot(slope, f - (float3)(x, y, z))
             * (x ? s.x : 1 - s.x) * (y ? s.y : 1 - s.y) * (z ? s.z : 1 - s.z);
    }
    return sum;
}

INLINE Path scatter(Path in, Hit hit, uint seed, __global const float4 *spheres)
{
    float3 at = in.from + hit.distance * in.along;
    float3 normal = (float3)(0, 1, 0), colour;
    if (hit.object == FLOOR) {
        at.y = 0;
        colour = ((int)floor(at.x) + (int)floor(at.z)) & 1 ? 0.75f : 0.4f;
    } else {
        normal = unit(at - spheres[hit.object].xyz);
        colour = 0.15f + 0.8f * random3(hit.object + 99);
    }
    float3 dice = random3(seed);
    float z = 2 * dice.x - 1, ring = native_sqrt(1 - z * z);
    float turn = 2 * M_PI_F * dice.y;
    float3 anywhere = (float3)(ring * native_cos(turn), ring * native_sin(turn), z);
    float cosine = dot(in.along, normal);
    float3 mirrored = in.along - 2 * cosine * normal;
    float3 along = normal + 0.999f * anywhere;

    switch (material_of(hit.object)) {
    case METAL:
        along = mirrored + 0.05f * anywhere;
        colour = 0.5f + 0.5f * colour;
        break;
    case GLASS: {
        float ratio = cosine < 0 ? 1 / 1.5f : 1.5f, c = fabs(cosine);
        float square = 1 - ratio * ratio * (1 - c * c), m = 1 - c;
        float3 facing = cosine < 0 ? normal : -normal;
        bool reflects = square < 0 || dice.z < 0.04f + 0.96f * m * m * m * m * m;
        along = reflects ? mirrored
              : ratio * in.along + (ratio * c - native_sqrt(square)) * facing;
        colour = 1.0f;
        break;
    }
    case MARBLE: {
        float swirl = 0.0f, scale = 1.0f;
        for (int octave = 0; octave < OCTAVES; octave++, scale *= 1.25f)
            swirl += noise(3 * scale * at) / scale;
        float vein = fabs(native_sin(9 * at.y + 6 * swirl));
        colour = 0.4f * colour + 0.6f * vein;
        break;
    }
    }
    return (Path){at, unit(along), in.tint * colour};
}

// ---- Before and after, either way ----

// Each work-item finds the box around one node's spheres.
__kernel void build(__global Box *boxes, __global const float4 *spheres)
{
    uint node = max((uint)get_global_id(0), 1u);
    uint count = SPHERES >> (31 - clz(node));
    float4 low = 1e30f, high = -1e30f;
    for (uint k = 0; k < count; k++) {
        float4 sphere = spheres[node * count - SPHERES + k];
        low = fmin(low, sphere - sphere.w);
        high = fmax(high, sphere + sphere.w);
    }
    boxes[get_global_id(0)] = (Box){low, high};
}

// The same in AMD's format: four pointers, then four boxes.
// Each work-item writes one child; node n has 4n + 1 to 4n + 4.
__kernel void build_wide(__global uint *nodes, __global const float4 *spheres)
{
    uint child = get_global_id(0) + 1, slot = (child - 1) % 4;
    uint count = child < 5 ? 16 : child < WIDE_NODES ? 4 : 1;
    uint first = count * (child - (child < 5 ? 1 : child < WIDE_NODES ? 5 : WIDE_NODES));
    float4 low = 1e30f, high = -1e30f;
    for (uint k = first; k < first + count; k++) {
        low = fmin(low, spheres[k] - 1.001f * spheres[k].w);
        high = fmax(high, spheres[k] + 1.001f * spheres[k].w);
    }
    __global uint *node = nodes + (child - 1) / 4 * 32;
    node[slot] = 16 * child + (child < WIDE_NODES ? 5 : 7);
    vstore3(as_uint3(low.xyz), 2 * slot, node + 4);
    vstore3(as_uint3(high.xyz), 2 * slot + 1, node + 4);
}

__kernel void resolve(__global uchar4 *image, __global const float4 *light)
{
    float3 sum = 0.0f;
    for (int k = 0; k < SAMPLES; k++)
        sum += light[get_global_id(0) * SAMPLES + k].xyz;
    float3 shown = 255 * native_sqrt(fmin(sum / SAMPLES, 1.0f));
    image[get_global_id(0)] = (uchar4)(convert_uchar3(shown), 255);
}

// ---- The megakernel ----

__kernel void megakernel(__global float4 *light, SCENE, int bounces)
{
    uint id = get_global_id(1) * get_global_size(0) + get_global_id(0);
    Path path = camera(id);
    for (int bounce = 0; bounce < bounces; bounce++) {
        Hit hit = trace(path.from, path.along, boxes, spheres);
        if (hit.object == MISS) {
            light[id] = (float4)(sky(path), 0);
            return;
        }
        path = scatter(path, hit, id * 16 + bounce + 1, spheres);
    }
}

// ---- The split kernels ----

// The paths that are alive before a bounce. `groups` is what
// an indirect dispatch reads.
typedef struct {
    uint groups[3], paths;
    uint of_material[MATERIALS], placed[MATERIALS];
    uint padding[4]; // to 64 bytes
} Tally;

// Each part of the paths has an array of its own.
#define PATHS (WIDTH * HEIGHT * SAMPLES)

Path load(__global const float4 *paths, uint id)
{
    return (Path){paths[id].xyz, paths[PATHS + id].xyz, paths[2 * PATHS + id].xyz};
}

void store(__global float4 *paths, uint id, Path path)
{
    paths[id] = (float4)(path.from, 0);
    paths[PATHS + id] = (float4)(path.along, 0);
    paths[2 * PATHS + id] = (float4)(path.tint, 0);
}

__kernel void generate(__global float4 *paths, __global uint *queue, __global Tally *tallies)
{
    uint id = get_global_id(0);
    store(paths, id, camera(id));
    queue[id] = id;
    if (id == 0) {
        tallies[0].groups[0] = PATHS / GROUP;
        tallies[0].paths = PATHS;
    }
}

__kernel void intersect(__global Hit *hits, __global const float4 *paths,
                        __global const uint *queue, SCENE,
                        __global const Tally *tallies, int bounce)
{
    if (get_global_id(0) >= tallies[bounce].paths)
        return;
    uint id = queue[get_global_id(0)];
    Path path = load(paths, id);
    hits[id] = trace(path.from, path.along, boxes, spheres);
}

// Misses end here. Hits close ranks, and are counted.
__kernel void compact(__global uint *survivors, __global float4 *light,
                      __global const Hit *hits, __global const float4 *paths,
                      __global const uint *queue, __global Tally *tallies, int bounce)
{
    if (get_global_id(0) >= tallies[bounce].paths)
        return;
    uint id = queue[get_global_id(0)];
    int object = hits[id].object;
    if (object == MISS) {
        light[id] = (float4)(sky(load(paths, id)), 0);
        return;
    }
    __global Tally *next = tallies + bounce + 1;
    uint slot = atomic_inc(&next->paths);
    survivors[slot] = id;
    if (slot % GROUP == 0)
        atomic_inc(&next->groups[0]);
    // With one address for all lanes, a wave makes one atomic.
    for (int m = 0; m < MATERIALS; m++)
        if (material_of(object) == m)
            atomic_inc(&next->of_material[m]);
}

__kernel void sort(__global uint *queue, __global const uint *survivors,
                   __global const Hit *hits, __global Tally *tallies, int bounce)
{
    __global Tally *tally = tallies + bounce + 1;
    if (get_global_id(0) >= tally->paths)
        return;
    uint id = survivors[get_global_id(0)], first = 0;
    int material = material_of(hits[id].object);
    for (int m = 0; m < MATERIALS; m++) {
        if (material == m)
            queue[first + atomic_inc(&tally->placed[m])] = id;
        first += tally->of_material[m];
    }
}

__kernel void shade(__global float4 *paths, __global const Hit *hits,
                    __global const uint *queue, __global const float4 *spheres,
                    __global const Tally *tallies, int bounce)
{
    if (get_global_id(0) >= tallies[bounce + 1].paths)
        return;
    uint id = queue[get_global_id(0)];
    store(paths, id, scatter(load(paths, id), hits[id], id * 16 + bounce + 1, spheres));
}
