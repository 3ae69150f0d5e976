"""Draws a scene with Mesa's llvmpipe, through EGL. It is a program, so that Qt's OpenGL is not in the way."""

import ctypes
import os
import sys

import numpy as np

from tests.graphics.scenes import CLEAR, HEIGHT, SCENES, WIDTH, texture

VERTEX = """#version 450
layout(location = 0) in vec4 position; layout(location = 1) in vec4 tint; layout(location = 2) in vec4 place;
out vec4 colour, at;
void main() {
    gl_Position = position + vec4(0.3 * position.w * gl_InstanceID, 0, 0, 0);
    colour = tint, at = place;
}
"""
PIXEL = """#version 450
in vec4 colour, at; out vec4 result; uniform sampler2D picture;
void main() { %s }
"""
BODIES = {
    "plain": "result = colour;",
    "holes": "if (fract(at.x * at.y) < 0.4) discard; result = colour;",
    "textured": "result = texture(picture, at.xy);",
    "slopes": "result = 0.5 + 2 * vec4(dFdxFine(at.xy), dFdyFine(at.xy));",
    "whereabouts": "result = vec4(gl_FragCoord.xy / 128, gl_FragCoord.z * gl_FragCoord.w, gl_FrontFacing);",
}
TESTS = {"less": 0x201, "greater": 0x204, "always": 0x207}
FACTORS = {"alpha": (0x302, 0x303, 1, 0x303), "add": (1, 1, 1, 1), "multiply": (0x306, 0, 0x304, 0)}
TEXTURE, FRAMEBUFFER, RENDERBUFFER, RGBA, BYTES, FLOATS = 0xDE1, 0x8D40, 0x8D41, 0x1908, 0x1401, 0x1406


class Gl:
    def __init__(self):
        os.environ |= {
            "LIBGL_ALWAYS_SOFTWARE": "1",
            "GALLIUM_DRIVER": "llvmpipe",
            "GALLIVM_PERF": "no_rho_approx",
        }
        self._egl = ctypes.CDLL("libEGL.so.1")
        self._egl.eglGetProcAddress.restype = ctypes.c_void_p
        display = self._call("eglGetPlatformDisplayEXT", 0x31DD, None, None)  # with no surface
        assert self._call("eglInitialize", display, None, None) and self._call("eglBindAPI", 0x30A2)
        core = np.int32([0x3098, 4, 0x30FB, 5, 0x30FD, 1, 0x3038])
        assert self._call(
            "eglMakeCurrent", display, None, None, self._call("eglCreateContext", display, None, None, core)
        )
        assert b"llvmpipe" in ctypes.string_at(self.GetString(0x1F01))

    def _call(self, name, *arguments):
        kinds = [ctypes.c_float if isinstance(each, float) else ctypes.c_void_p for each in arguments]
        function = ctypes.CFUNCTYPE(ctypes.c_void_p, *kinds)(self._egl.eglGetProcAddress(name.encode()))
        return function(*(each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments))

    def __getattr__(self, name):
        return lambda *arguments: self._call(f"gl{name}", *arguments)

    def bound(self, kind, *target):
        number = np.zeros(1, np.uint32)
        getattr(self, f"Gen{kind}s")(1, number)
        getattr(self, f"Bind{kind}")(*target, int(number[0]))
        return int(number[0])


def use_shaders(gl, pixel):
    program = gl.CreateProgram()
    for kind, text in ((0x8B31, VERTEX), (0x8B30, PIXEL % BODIES[pixel])):
        shader, data = gl.CreateShader(kind), np.frombuffer(text.encode() + b"\0", np.uint8)
        gl.ShaderSource(shader, 1, np.uint64([data.ctypes.data]), None)
        gl.CompileShader(shader)
        gl.AttachShader(program, shader)
    gl.LinkProgram(program)
    gl.UseProgram(program)


def set_state(gl, scene):
    state = scene.state
    gl.ClipControl(0x8CA2, 0x935F)  # Direct3D's conventions: the first row on top, and depth from 0 to 1
    gl.Viewport(0, 0, WIDTH, HEIGHT)
    gl.DepthMask(1)
    gl.ClearBufferfv(0x1800, 0, np.float32(CLEAR))
    gl.ClearBufferfv(0x1801, 0, np.float32([state.get("clear_depth", 1)]))
    gl.Enable(0xB71)
    gl.DepthFunc(TESTS[state.get("depth_test", "less")])
    gl.DepthMask(int(state.get("depth_write", True)))
    (gl.Enable if "cull" in state else gl.Disable)(0xB44)
    gl.CullFace(0x404 if state.get("cull") == "front" else 0x405)
    gl.Enable(0xBE2)
    gl.BlendFuncSeparate(*FACTORS.get(state.get("blend"), (1, 0, 1, 0)))
    gl.bound("Texture", TEXTURE)
    gl.TexImage2D(TEXTURE, 0, 0x8058, 64, 64, 0, RGBA, BYTES, texture())
    gl.GenerateMipmap(TEXTURE)
    gl.TexParameteri(TEXTURE, 0x2801, 0x2703 if scene.mipmaps else 0x2601)


def draw(gl, scene):
    use_shaders(gl, scene.pixel)
    set_state(gl, scene)
    data = np.ascontiguousarray(scene.vertices if scene.indices is None else scene.vertices[scene.indices])
    gl.bound("VertexArray")
    gl.bound("Buffer", 0x8892)
    gl.BufferData(0x8892, data.nbytes, data, 0x88E4)
    for number in range(3):
        gl.EnableVertexAttribArray(number)
        gl.VertexAttribPointer(number, 4, FLOATS, 0, 48, 16 * number)
    gl.DrawArraysInstanced(4, 0, len(data), scene.state.get("instances", 1))
    colours, depths = np.zeros((HEIGHT, WIDTH, 4), np.uint8), np.zeros((HEIGHT, WIDTH), np.float32)
    gl.ReadPixels(0, 0, WIDTH, HEIGHT, RGBA, BYTES, colours)
    gl.ReadPixels(0, 0, WIDTH, HEIGHT, 0x1902, FLOATS, depths)
    assert not gl.GetError()
    return np.dstack([colours, depths])


if __name__ == "__main__":
    gl = Gl()
    gl.bound("Framebuffer", FRAMEBUFFER)
    for layout, attachment in ((0x8058, 0x8CE0), (0x8CAC, 0x8D00)):
        storage = gl.bound("Renderbuffer", RENDERBUFFER)
        gl.RenderbufferStorage(RENDERBUFFER, layout, WIDTH, HEIGHT)
        gl.FramebufferRenderbuffer(FRAMEBUFFER, attachment, RENDERBUFFER, storage)
    np.savez(sys.argv[1], **{name: draw(gl, scene) for name, scene in SCENES.items()})
