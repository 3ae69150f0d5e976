"""A small experiment with two draws, as a user would write it."""

SOURCE = """__vertex void place(__global const float4 *corners, float depth) {
    float4 at = corners[get_vertex_id()];
    set_position((float4)(at.xy, depth, 1));
    set_varying(0, 0.5f * at + 0.5f);
}
__pixel void tinted(__global const float *table, float gain) {
    float4 at = get_varying(0);
    float shade = table[(int)(at.x * 15)];
    set_colour((float4)(gain * shade, 0, 0, 1));
}
__pixel void green(void) { set_colour((float4)(0, 1, 0, 1)); }
"""
# The first draw covers the target. The second has a triangle over its lower left half, and one facing away.
EXPERIMENT = """source = "shaders.cl"
[parameters]
gain = 1.0
[buffers]
frame = { type = "uchar4", shape = [32, 64] }
depths = { shape = [32, 64] }
table = { count = 16, fill = 1 }
whole = { type = "float4", values = [-1,-1,0,1, 3,-1,0,1, -1,3,0,1] }
half = { type = "float4", values = [-1,-1,0,1, 1,-1,0,1, -1,1,0,1,  -1,-1,0,1, -1,1,0,1, 1,-1,0,1] }
[[draw]]
vertex = "place"
vertex_args = ["whole", 0.5]
pixel = "tinted"
pixel_args = ["table", "gain"]
vertices = 3
colour = "frame"
depth = "depths"
clear_depth = 1.0
[[draw]]
vertex = "place"
vertex_args = ["half", 0.25]
pixel = "green"
vertices = 6
cull = "back"
colour = "frame"
depth = "depths"
"""


def write(folder, experiment=EXPERIMENT, source=SOURCE):
    (folder / "shaders.cl").write_text(source)
    (folder / "two.toml").write_text(experiment)
    return folder / "two.toml"
