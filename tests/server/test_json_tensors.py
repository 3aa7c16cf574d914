import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from paddleline.server import json_tensors


@given(
    arrays(np.float32, array_shapes(max_dims=4), elements=st.floats(-1e6, 1e6, width=32)),
    st.booleans(),
    st.sampled_from([None, 2]),
)
def test_numbers_are_read_and_written_as_the_standard_library_does(values, is_flat, indent):
    data = (values.ravel() if is_flat else values).tolist()
    request = {"id": '"data": [1]', "inputs": [{"data": data, "shape": list(values.shape)}]}
    rest, numbers = json_tensors.without_numbers(json.dumps(request, indent=indent).encode())
    request["inputs"][0]["data"] = None
    assert json.loads(rest) == request
    read = json_tensors.read_numbers(numbers, values.shape, values.dtype)
    np.testing.assert_array_equal(read, values)
    assert json.loads(json_tensors.written(values)) == values.ravel().tolist()


def test_a_tensor_of_many_chunks_comes_through_whole():
    values = np.random.default_rng(0).integers(256, size=(2, 200, 300, 3), dtype=np.uint8)
    for text in (json.dumps(values.tolist()).encode(), json_tensors.written(values)):
        read = json_tensors.read_numbers(text, values.shape, values.dtype)
        np.testing.assert_array_equal(read, values)
