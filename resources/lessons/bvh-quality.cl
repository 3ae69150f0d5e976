// Shadow rays from the ground up through a pergola: four
// layers of long, thin triangles. The pergola and the rays
// are turned together by `angle`, so the picture stays the
// same. Only the axis-aligned boxes of the tree change.

#define TRIANGLES 128 // a power of two

typedef struct { float4 low, high; } Box;
typedef struct { float4 a, b, c; } Triangle;

float3 turned(float3 p, float angle)
{
    float c = cos(angle), s = sin(angle);
    return (float3)(c * p.x - s * p.y, s * p.x + c * p.y, p.z);
}

__kernel void turn(__global float4 *corners, __global const float4 *model, float angle)
{
    uint i = get_global_id(0);
    corners[i] = (float4)(turned(model[i].xyz, angle), 0);
}

// The tree is implicit: node 1 is the root, node n has the
// children 2n and 2n + 1, and the last level has a box for
// each triangle.
__kernel void build(__global Box *boxes, __global const float4 *corners)
{
    uint node = max((uint)get_global_id(0), 1u);
    uint count = TRIANGLES >> (31 - clz(node));
    float4 low = 1e30f, high = -1e30f;
    #pragma unroll 24
    for (uint k = 0; k < 3 * count; k++) {
        float4 corner = corners[3 * (node * count - TRIANGLES) + k];
        low = fmin(low, corner);
        high = fmax(high, corner);
    }
    boxes[get_global_id(0)] = (Box){low - 1e-4f, high + 1e-4f};
}

bool enters(Box box, float3 from, float3 inverse, float limit)
{
    float3 a = (box.low.xyz - from) * inverse;
    float3 b = (box.high.xyz - from) * inverse;
    float3 near = fmin(a, b), far = fmax(a, b);
    return fmax(fmax(near.x, near.y), near.z)
        <= fmin(fmin(far.x, far.y), fmin(far.z, limit));
}

// The distance to a triangle, by Moeller and Trumbore's test.
float reach(Triangle t, float3 from, float3 along)
{
    float3 ab = t.b.xyz - t.a.xyz, ac = t.c.xyz - t.a.xyz;
    float3 offset = from - t.a.xyz;
    float3 p = cross(along, ac), q = cross(offset, ab);
    float scale = 1 / dot(ab, p);
    float u = dot(offset, p) * scale, v = dot(along, q) * scale;
    return u >= 0 && v >= 0 && u + v <= 1 ? dot(ac, q) * scale : INFINITY;
}

__kernel void shadows(__global int *lit, __global int *visits,
                      __global const Box *boxes,
                      __global const Triangle *triangles,
                      float angle, int stop_at_first)
{
    int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
    float3 from = turned((float3)((x + 0.5f) / n, (y + 0.5f) / n, 0), angle);
    float3 along = turned((float3)(0.05f, 0.03f, 1), angle);
    float3 inverse = 1 / along;

    float nearest = INFINITY;
    int visited = 0;
    uint node = 1;
    do {
        visited++;
        bool enter = enters(boxes[node], from, inverse, nearest);
        if (enter && node >= TRIANGLES) {
            nearest = fmin(nearest, reach(triangles[node - TRIANGLES], from, along));
            if (stop_at_first && nearest < INFINITY)
                break;
            enter = false;
        }
        // Down, or else on to the next sibling or uncle.
        uint next = node + 1;
        node = enter ? 2 * node : next >> (31 - clz(next & -next));
    } while (node != 1);

    lit[y * n + x] = nearest == INFINITY;
    visits[y * n + x] = visited;
}
