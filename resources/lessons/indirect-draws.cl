#define MESH_VERTICES 36 // the room that each mesh has
enum Way { BY_FIRST_VERTEX, BY_BINDING, BY_PULLING }; // of finding an object's mesh

// Writes a record for each object that has a mesh, and counts them.
__kernel void choose(__global uint *records, __global uint *count, __global const int *mesh_of, int way) {
    const uint object = get_global_id(0);
    const int mesh = mesh_of[object];
    if (mesh < 0) return;
    __global uint *record = records + atomic_inc(count) * (way == BY_BINDING ? 6 : 5);
    record[0] = 6 * (3 + mesh); // vertices
    record[1] = 1;              // instances
    record[2] = way == BY_FIRST_VERTEX ? mesh * MESH_VERTICES : 0;
    record[3] = 0;              // base vertex
    record[4] = object;         // first instance
    if (way == BY_BINDING) record[5] = mesh * MESH_VERTICES * sizeof(float2);
}

void place(float2 corner, float2 cells, uint row) {
    const float2 centre = ((float2)(get_instance_id(), row) + 0.5f) / cells;
    set_position((float4)(2 * centre - 1 + 0.9f * corner / cells, 0.5f, 1));
    set_varying(0, (float4)(0.3f + centre, 1 - 0.7f * centre.x, 1) + 0.5f - fast_length(corner));
}

// It reads whichever vertex buffer is bound.
__vertex void bound(__global const float2 *vertices, float2 cells, uint row) {
    place(vertices[get_vertex_id()], cells, row);
}

// It looks its mesh up, so that nothing needs binding.
__vertex void pulling(__global const float2 *meshes, __global const int *mesh_of, float2 cells, uint row) {
    place(meshes[mesh_of[get_instance_id()] * MESH_VERTICES + get_vertex_id()], cells, row);
}

__pixel void paint(void) { set_colour(get_varying(0)); }
