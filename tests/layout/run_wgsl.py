"""Runs compute shaders with `wgpu`. Its input and its output are pickles.

Each job is a shader, with its input at binding 0 and its output at binding 1; the input's bytes;
and the output's size. Each result is the output's bytes, or the compiler's message.
"""

import pickle
import sys

import wgpu


def launch(device, code, content, size):
    try:
        module = device.create_shader_module(code=code)
    except wgpu.GPUError as error:
        return str(error)
    pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module})
    buffers = [
        device.create_buffer_with_data(data=content, usage="UNIFORM|STORAGE"),
        device.create_buffer(size=size, usage="STORAGE|COPY_SRC"),
    ]
    entries = [{"binding": at, "resource": {"buffer": it}} for at, it in enumerate(buffers)]
    encoder = device.create_command_encoder()
    compute = encoder.begin_compute_pass()
    compute.set_pipeline(pipeline)
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    compute.set_bind_group(0, group)
    compute.dispatch_workgroups(1)
    compute.end()
    device.queue.submit([encoder.finish()])
    return bytes(device.queue.read_buffer(buffers[1]))


if __name__ == "__main__":
    device = wgpu.gpu.request_adapter_sync().request_device_sync(required_features=["shader-f16"])
    jobs = pickle.load(sys.stdin.buffer)
    pickle.dump([launch(device, *it) for it in jobs], sys.stdout.buffer)
