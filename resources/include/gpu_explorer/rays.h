// Traces a ray through a scene that an experiment or explorer.scene has built, in OpenCL C or HIP. docs/rays.md
// is the manual. Nodes are tested by the ray accelerator; without one, or with RT_SOFTWARE, by the ALUs.
#pragma once
#pragma clang system_header

#ifndef RT_STACK_ENTRIES
#define RT_STACK_ENTRIES 16  // 8, 16, 32 or 64
#endif
#if !defined RT_SOFTWARE && (defined __GFX11__ || defined __gfx1030__ || defined __gfx1031__ || defined __gfx1032__)
#define __RT_ACCELERATED
#if defined __GFX11__
#define __RT_RDNA3
#endif
#endif

#ifdef __OPENCL_C_VERSION__
#define __RT static inline __attribute__((always_inline, nodebug))
#define __RT_GLOBAL __global
#define __RT_LOCAL __local
#define __RT_SHARED __local
#define __RT_OFFSET(pointer) ((uint)(pointer))
#define __RT_ITEM ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))
#else
#define __RT static inline __device__ __attribute__((always_inline, nodebug))
#define __RT_GLOBAL
#define __RT_LOCAL
#define __RT_SHARED __shared__
#define __RT_OFFSET(pointer) ((uint)(__UINTPTR_TYPE__)(__attribute__((address_space(3))) uint *)(pointer))
#define __RT_ITEM ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
#endif

// In the kernel: the stacks of a group of up to so many work-items.
#define RT_STACK(name, work_items) __RT_SHARED uint name[RT_STACK_ENTRIES * (((work_items) + 31) / 32 * 32)]

// The values are those that RDNA 3 takes in a node's pointer.
enum { RT_FORCE_OPAQUE = 1, RT_CULL_BACK = 16, RT_CULL_FRONT = 32, RT_CULL_OPAQUE = 64, RT_CULL_NON_OPAQUE = 128 };
#define RT_MISS 0xFFFFFFFFu

typedef struct {
    float3 origin, direction;
    float min_t, max_t;
    uint flags;
    const __RT_GLOBAL void *data;  // for RT_ANY_HIT
} RtRay;

typedef struct {
    float t, u, v;            // u and v are the weights of the second and the third corner
    uint instance, triangle;  // RT_MISS if it hit nothing
    uint is_front;            // the corners run counter-clockwise, seen from the ray's origin
    uint __instance_node, __triangle_node;
} RtHit;

#ifdef RT_ANY_HIT  // names the function that says whether a hit on something that is not opaque counts
static __attribute__((always_inline))
#ifndef __OPENCL_C_VERSION__
__device__
#endif
bool RT_ANY_HIT(RtRay ray, RtHit hit);
#endif

typedef float __rt_f4 __attribute__((ext_vector_type(4)));
typedef uint __rt_u4 __attribute__((ext_vector_type(4)));
typedef uint __rt_u2 __attribute__((ext_vector_type(2)));
enum { __RT_BOX = 5, __RT_INSTANCE = 6, __RT_NON_OPAQUE = 2, __RT_INDEX = 0x3FFFF };
#define __RT_EMPTY 0xFFFFFFFEu

// The ray, in the world's space or in an instance's.
typedef struct {
    __rt_f4 origin, direction, inverse;
    uint instance, flags;  // the instance's node, or RT_MISS
} __RtSpace;

__RT const __RT_GLOBAL uint *__rt_node(const __RT_GLOBAL uint *scene, uint node) { return scene + (node >> 3 << 4); }
__RT __rt_f4 __rt_floats(const __RT_GLOBAL uint *words) {
    const __RT_GLOBAL float *floats = (const __RT_GLOBAL float *)words;
    const __rt_f4 three = {floats[0], floats[1], floats[2], 0};
    return three;
}
__RT float __rt_dot(__rt_f4 a, __rt_f4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
__RT __rt_f4 __rt_cross(__rt_f4 a, __rt_f4 b) {
    const __rt_f4 across = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x, 0};
    return across;
}

__RT __RtSpace __rt_space(const __RT_GLOBAL uint *scene, RtRay ray, uint instance) {
    __RtSpace space = {{ray.origin.x, ray.origin.y, ray.origin.z, 1}, {ray.direction.x, ray.direction.y, ray.direction.z, 0}};
    space.instance = instance, space.flags = ray.flags;
    if (instance != RT_MISS) {
        const __RT_GLOBAL __rt_f4 *rows = (const __RT_GLOBAL __rt_f4 *)__rt_node(scene, instance);
        const __rt_f4 x = rows[0], y = rows[1], z = rows[2], from = space.origin, along = space.direction;
        const __rt_f4 origin = {__rt_dot(x, from), __rt_dot(y, from), __rt_dot(z, from), 0};
        const __rt_f4 direction = {__rt_dot(x, along), __rt_dot(y, along), __rt_dot(z, along), 0};
        space.origin = origin, space.direction = direction;
        if (!(ray.flags & RT_FORCE_OPAQUE)) space.flags |= __rt_node(scene, instance)[13];
    }
    space.inverse = 1.0f / space.direction;
    return space;
}

#ifdef __RT_ACCELERATED

// `order` is 0 for none, 1 for the nearest box first, and 2 for the longest overlap first.
__RT __rt_u4 __rt_test(const __RT_GLOBAL uint *scene, uint node, __RtSpace space, float extent, uint order) {
    __rt_u4 descriptor = {0, (uint)(order > 0) << 31 | 6 << 23, 0xFFFFFFFF, 8u << 28 | 1 << 24 | 0x3FF};
    ulong pointer = ((ulong)scene >> 3) + node;
#ifdef __RT_RDNA3
    descriptor.y |= (order == 2) << 21, descriptor.w |= 1 << 23;
    pointer |= (ulong)space.flags << 54;
#endif
    return __builtin_amdgcn_image_bvh_intersect_ray_l(pointer, extent, space.origin, space.direction, space.inverse, descriptor);
}

#else

// The corners are seen along the ray, in two dimensions. There a rounded area never has the wrong sign, so no
// ray slips between triangles. A fused product would break that.
__RT __rt_f4 __rt_triangle(__rt_f4 a, __rt_f4 b, __rt_f4 c, __rt_f4 along) {
    _Pragma("clang fp contract(off)")
    const bool is_wide = __builtin_fabsf(along.x) > __builtin_fabsf(along.z);
    const __rt_f4 right = {is_wide ? -along.y : 0, is_wide ? along.x : -along.z, is_wide ? 0 : along.y, 0};
    const __rt_f4 up = __rt_cross(along, right) * (1.0f / __rt_dot(right, right));
    const __rt_f4 x = {a.x, b.x, c.x, 0}, y = {a.y, b.y, c.y, 0}, z = {a.z, b.z, c.z, 0};
    const __rt_f4 across = x * right.x + y * right.y + z * right.z, high = x * up.x + y * up.y + z * up.z;
    const __rt_f4 at = across.zxyw * high.yzxw - across.yzxw * high.zxyw;
    const bool is_inside = (at.x >= 0 & at.y >= 0 & at.z >= 0) | (at.x <= 0 & at.y <= 0 & at.z <= 0);
    const __rt_f4 answer = {is_inside ? __rt_dot(a, __rt_cross(c - a, b - a)) : __builtin_inff(), at.x + at.y + at.z, at.y, at.z};
    return answer;
}

__RT __rt_u4 __rt_test(const __RT_GLOBAL uint *scene, uint node, __RtSpace space, float extent, uint order) {
    const __RT_GLOBAL uint *words = __rt_node(scene, node);
    if ((node & 7) != __RT_BOX) {
        const __rt_f4 a = __rt_floats(words) - space.origin, b = __rt_floats(words + 3) - space.origin;
        return __builtin_bit_cast(__rt_u4, __rt_triangle(a, b, __rt_floats(words + 6) - space.origin, space.direction));
    }
    __rt_u4 children;
    __rt_f4 starts;
    _Pragma("unroll") for (int i = 0; i < 4; i++) {
        const __rt_f4 low = (__rt_floats(words + 4 + 6 * i) - space.origin) * space.inverse;
        const __rt_f4 high = (__rt_floats(words + 7 + 6 * i) - space.origin) * space.inverse;
        float start = 0, end = extent;
        _Pragma("unroll") for (int axis = 0; axis < 3; axis++) {
            start = __builtin_fmaxf(start, space.inverse[axis] >= 0 ? low[axis] : high[axis]);
            end = __builtin_fminf(end, space.inverse[axis] >= 0 ? high[axis] : low[axis]);
        }
        const bool is_hit = start <= end * 1.0000005f;
        children[i] = is_hit ? words[i] : RT_MISS, starts[i] = is_hit ? start : __builtin_inff();
    }
    _Pragma("unroll") for (int step = 0; step < 5; step++) {
        const int a = 0x12010 >> 4 * step & 3, b = 0x23132 >> 4 * step & 3;
        const bool swaps = order && starts[b] < starts[a];
        const uint child = children[a];
        const float start = starts[a];
        children[a] = swaps ? children[b] : child, children[b] = swaps ? child : children[b];
        starts[a] = swaps ? starts[b] : start, starts[b] = swaps ? start : starts[b];
    }
    return children;
}

#endif

// Gives a box's children that the ray hits. A triangle has none, but may become the hit.
__RT __rt_u4 __rt_visit(const __RT_GLOBAL uint *scene, uint node, RtRay ray, __RtSpace space, RtHit *hit, uint order) {
    const __rt_u4 answer = __rt_test(scene, node, space, hit->t, order);
    if ((node & 7) == __RT_BOX) return answer;
    const __rt_f4 parts = __builtin_bit_cast(__rt_f4, answer);
    const float scale = 1.0f / parts.y;
    RtHit found = {parts.x * scale, parts.z * scale, parts.w * scale, 0, 0, parts.y > 0};
    bool counts = found.t >= ray.min_t && found.t < hit->t;
#ifndef __RT_RDNA3
    const uint sorts = (found.is_front ? RT_CULL_FRONT : RT_CULL_BACK) | (space.flags & __RT_NON_OPAQUE ? RT_CULL_NON_OPAQUE : RT_CULL_OPAQUE);
    counts &= !(space.flags & sorts);
#endif
    if (counts) {
        found.instance = __rt_node(scene, space.instance)[12], found.triangle = __rt_node(scene, node)[12];
        found.__instance_node = space.instance, found.__triangle_node = node;
#ifdef RT_ANY_HIT
        if (!(space.flags & __RT_NON_OPAQUE) || RT_ANY_HIT(ray, found))
#endif
            *hit = found;
    }
    return RT_MISS;
}

// Pushes the last three children and gives the first, or else pops. `top` counts the entries in its low bits.
__RT uint __rt_next(__RT_LOCAL uint *entries, uint *top, __rt_u4 children) {
#ifdef __RT_RDNA3
    const __rt_u2 answer = __builtin_amdgcn_ds_bvh_stack_rtn(*top, RT_MISS, children, __builtin_ctz(RT_STACK_ENTRIES / 8) << 12);
    *top = answer.y;
    return answer.x;
#else
    _Pragma("unroll") for (int i = 3; i > 0; i--)
        if (children[i] != RT_MISS) entries[(*top)++ % RT_STACK_ENTRIES * 32] = children[i];
    uint node = children.x;
    if (node == RT_MISS) {
        node = __RT_EMPTY;
        if (*top) {
            __RT_LOCAL uint *entry = entries + --*top % RT_STACK_ENTRIES * 32;
            node = *entry, *entry = RT_MISS;
        }
    }
    return node;
#endif
}

// For a ray whose stack has wrapped round: through the whole tree again, in a fixed order, and back up by parents.
__RT void __rt_walk(const __RT_GLOBAL uint *scene, RtRay ray, RtHit *hit, bool stops) {
    __RtSpace space = __rt_space(scene, ray, RT_MISS);
    for (uint node = scene[0], last = RT_MISS; node != RT_MISS && !(stops && hit->triangle != RT_MISS);) {
        const __RT_GLOBAL uint *words = __rt_node(scene, node);
        uint next = RT_MISS, parent = words[(node & 7) == __RT_BOX ? 29 : 14];
        if ((node & 7) == __RT_INSTANCE) {
            space = __rt_space(scene, ray, last == RT_MISS ? node : RT_MISS);
            if (last == RT_MISS) next = words[15];
        } else {
            const __rt_u4 children = __rt_visit(scene, node, ray, space, hit, 0);
            bool is_behind = last == RT_MISS;
            _Pragma("unroll") for (int i = 0; i < 4; i++) {
                if (is_behind && next == RT_MISS) next = children[i];
                is_behind |= words[i] == last;
            }
            if (parent == RT_MISS) parent = space.instance;
        }
        last = next == RT_MISS ? node : RT_MISS;
        node = next == RT_MISS ? parent : next;
    }
}

__RT RtHit __rt_trace(const __RT_GLOBAL uint *scene, RtRay ray, __RT_LOCAL uint *stacks, bool stops) {
    const uint item = __RT_ITEM;
    __RT_LOCAL uint *entries = stacks + item / 32 * 32 * RT_STACK_ENTRIES + item % 32;
    uint top = 0, entered_at = 0, node = scene[0];
#ifdef __RT_RDNA3
    top = __RT_OFFSET(entries) << 16;
#endif
    RtHit hit = {ray.max_t, 0, 0, RT_MISS, RT_MISS, 0};
    __RtSpace space = __rt_space(scene, ray, RT_MISS);
    do {
        if ((node & 7) == __RT_INSTANCE) {
            space = __rt_space(scene, ray, node);
            entered_at = top & __RT_INDEX, node = __rt_node(scene, node)[15];
        }
        node = __rt_next(entries, &top, __rt_visit(scene, node, ray, space, &hit, 1 + stops));
        if ((top & __RT_INDEX) < entered_at) space = __rt_space(scene, ray, RT_MISS), entered_at = 0;
        if (stops && hit.triangle != RT_MISS) node = __RT_EMPTY;
    } while (node < __RT_EMPTY);
    if (node == RT_MISS) __rt_walk(scene, ray, &hit, stops);
    return hit;
}

__RT RtHit rt_closest_hit(const __RT_GLOBAL uint *scene, RtRay ray, __RT_LOCAL uint *stacks) {
    return __rt_trace(scene, ray, stacks, false);
}

// Of a hit's triangle, in the world's space, on the side that the ray came from. Its length is 1.
__RT float3 rt_normal(const __RT_GLOBAL uint *scene, RtHit hit) {
    const __RT_GLOBAL uint *corners = __rt_node(scene, hit.__triangle_node), *rows = __rt_node(scene, hit.__instance_node);
    const __rt_f4 a = __rt_floats(corners + 3) - __rt_floats(corners), b = __rt_floats(corners + 6) - __rt_floats(corners);
    const __rt_f4 own = __rt_cross(a, b);
    __rt_f4 turned = own.x * __rt_floats(rows) + own.y * __rt_floats(rows + 4) + own.z * __rt_floats(rows + 8);
    turned *= (hit.is_front ? 1.0f : -1.0f) / __builtin_sqrtf(__rt_dot(turned, turned));
    const float3 normal = {turned.x, turned.y, turned.z};
    return normal;
}

// Any one hit: enough for a shadow.
__RT RtHit rt_first_hit(const __RT_GLOBAL uint *scene, RtRay ray, __RT_LOCAL uint *stacks) {
    return __rt_trace(scene, ray, stacks, true);
}
