"""Small ONNX files, as a user's exporter might write them."""

import onnx


def user_model(body, inputs="float[1, 3] x", outputs="float[1, 1] y", opset=17, weights=()):
    header = f'<ir_version: 9, opset_import: ["" : {opset}, "com.microsoft" : 1]>'
    model = onnx.parser.parse_model(f"{header} g ({inputs}) => ({outputs}) {{ {body} }}")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(x, name) for name, x in weights)
    return model


def linear_model(weights, body="y = MatMul(x, w)"):
    weights = weights.astype("float32")[:, None]
    return user_model(body, inputs=f"float[N, {len(weights)}] x", weights=[("w", weights)])
