"""The folders under the shared `cases` that have calibration samples."""

CALIBRATED_CASES = [
    "conv1d",
    "conv1d_bn_relu",
    "conv1d_same_even",
    "conv1d_stride_dilation_groups",
    "conv1d_unbatched",
    "conv1d_weight_norm",
    "conv_transpose1d_bn",
    "conv_transpose1d_grouped",
    "conv_transpose1d_output_padding",
    "residual2d",
]
