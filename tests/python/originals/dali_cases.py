"""The expressions on which each operator is compared with DALI's, under their tolerances.

A tolerance is the largest difference of any element. Shapes, types and layouts must be equal.
"""

EXACT = """
cast(numbers, dtype=UINT8), cast(numbers, dtype=INT8), cast(numbers, dtype=BOOL)
cast(integers, dtype=UINT8), cast(numbers, dtype=FLOAT16), cast_like(numbers, integers), copy(image)
255 - levels, levels * 2, levels + levels, levels * 0.5, levels / 2, integers // 2, integers % 3
-integers, integers ** 2, 2 ** integers[:5], levels & 6, levels | levels, integers ^ 5, numbers // 2
levels < 3, levels >= 3, 3 > levels, integers == 2, integers != 2, (levels > 2) * levels, (coin > 0) ^ True
levels + cast(integers, dtype=INT8), cast(levels, dtype=UINT32) + integers, cast(levels, dtype=INT64) * 0.5
cast(levels, dtype=UINT16) - levels, levels + Constant(250, dtype=UINT8), levels + Constant(1).uint8()
image * coin + (1 - coin) * flip(image), matrix * np.float32([1, 2, 3, 4]), image - np.uint8([1, 2, 3])
math.clamp(numbers, -1, 2), math.min(levels, 50), math.max(numbers, integers[0]), math.abs(integers)
math.floor(numbers), math.ceil(numbers), math.fabs(integers), math.abs(numbers), math.floor(levels)
image[2], image[1:, 3], image[::-1, ::2, 0], image[-2:, -100:4], image[coin], image[coin : coin + 2, :, 1:]
integers[5:1:-2], integers[4:2], matrix[:, newaxis], image.shape()[:2], image[:, :, 0][:, :, newaxis("C")]
Constant(np.arange(3)), Constant([1.5, 2]), Constant(7, shape=(2, 2), dtype=INT16), Constant(np.eye(2), layout="HW")
shapes(clip), shapes(share), shapes(image, dtype=FLOAT), peek_image_shape(jpeg), peek_image_shape(large)
decoders.image(png), decoders.image(png, output_type=BGR), decoders.image(jpeg), decoders.image(other_png)
decoders.image(other_png, output_type=ANY_DATA), decoders.image(jpeg, output_type=GRAY)
decoders.image(turned, adjust_orientation=False), experimental.decoders.image(turned)
image_decoder(png, device_memory_padding=1, hw_decoder_load=0.5), ops.ImageDecoder(output_type=RGB)(png)
decoders.image_crop(png, crop=(5, 4), crop_pos_x=share), decoders.image_slice(png, start=[1, 2], shape=[4, 6])
decoders.image_slice(png, Constant([0.2, 0.1]), Constant([0.5, 0.75]))
crop(image, crop=(5, 4)), crop(image, crop_h=3.7, crop_w=5, crop_pos_x=share, crop_pos_y=1.0), crop(image)
crop(image, crop=(5, 5), rounding="truncate"), crop(planes, crop=(4, 3), dtype=FLOAT), crop(clip, crop=(4, 4))
crop(image, crop=(14, 13), out_of_bounds_policy="pad", fill_values=[1, 2, 3])
crop(image, crop=(14, 13), out_of_bounds_policy="trim_to_shape"), crop(image, crop=stack(share * 10, share * 8))
crop(volume, crop=(2, 3, 4), crop_pos_z=share), crop(volume, crop_d=2, crop_h=3, crop_w=2), crop(volume, crop=(3, 2))
flip(image), flip(image, vertical=1), flip(image, horizontal=coin), flip(clip), flip(planes, horizontal=0, vertical=1)
flip(volume, horizontal=0, depthwise=1), flip(volume, vertical=coin), flip(floats)
slice(image, Constant([0.2, 0.1]), Constant([0.5, 0.75])), slice(image, Constant([1, 2]), Constant([3, 4]))
slice(image, Constant([1.4, 2.5]), Constant([3.3, 4.2]), normalized_anchor=False, normalized_shape=False)
slice(image, start=[1], end=[4], axes=[0]), slice(image, rel_start=[0.3], rel_shape=[0.5], axis_names="W")
slice(image, rel_start=[0.1, 0.2], end=[7, 9], axis_names="HW"), slice(image, start=[1], axes=[-1])
slice(audio, coin + 3, coin + 8, axes=[0]), slice(clip, start=[1], shape=[2], axis_names="F", dtype=FLOAT)
slice(volume, start=[-1, 2, 3], shape=[3, 3, 5], axes=[1, 2, 3], out_of_bounds_policy="pad", fill_values=9)
slice([image, floats], start=[1, 1], shape=[2, 3])
erase(image, anchor=[1, 2, 8, 7], shape=[3, 4, 9, 9], axis_names="HW", fill_value=[9, 8, 7])
erase(image, anchor=[0.25, 0.1], shape=[0.3, 0.55], normalized=True), erase(image, anchor=[1.7, 2.7], shape=[2.7, 3.7])
erase(image, anchor=[5, 5], shape=[4, 3], centered_anchor=True, axes=[1, 0]), erase(image, anchor=[-2, -1], shape=[4, 3])
erase(powers, anchor=share * 20, shape=share * 6, axis_names="f", fill_value=5)
paste(image, ratio=1.5, fill_value=[1, 2, 3], paste_x=share), paste(image, ratio=1 + share, fill_value=7, min_canvas_size=20)
transpose(image, perm=[2, 0, 1]), transpose(matrix, perm=[1, 0]), transpose(image, perm=[1, 0, 2], transpose_layout=False)
reshape(image, shape=[-1, 3]), reshape(matrix, layout="HW"), reshape(matrix, rel_shape=[2, 0.5]), reshape(coin, shape=[1])
reshape(matrix, src_dims=[0, -1, 1]), reshape(image, shape=image.shape(dtype=INT32)[::-1], layout="ABC")
reinterpret(integers, dtype=UINT8), reinterpret(levels, dtype=UINT16, shape=[3, 1]), squeeze(volume, axis_names="C")
expand_dims(matrix, axes=[0, 3]), expand_dims(image, axes=0, new_axis_names="F"), squeeze(label, axes=0)
cat(image, image, axis=2), cat(matrix, matrix * 2), cat(image, image, axis_name="W"), stack(share, share * 2)
stack(image, image, axis_name="F"), stack(matrix, matrix * 2, axis=1), stack(image, image)
one_hot(label, num_classes=5), one_hot(coin, num_classes=3, dtype=INT32, on_value=5, off_value=1)
one_hot(classes, num_classes=10, axis=0), one_hot(classes, num_classes=10)
lookup_table(levels, keys=[2, 200], values=[0.5, 7], default_value=-1), element_extract(clip, element_map=[2, 0])
pad(matrix), pad(image, fill_value=9), pad(image, axes=[0]), pad(image, axis_names="W", align=[8])
pad(audio, shape=[320]), pad(image, axes=[0, 1], shape=[-1, 12]), pad(audio, shape=[1], align=[50]), pad(matrix) + 1
reductions.sum(image), reductions.sum(integers), reductions.max(image, axes=[0, 1]), reductions.min(matrix, axes=1, keep_dims=True)
reductions.sum(image, axis_names="C", dtype=FLOAT), reductions.min(integers), reductions.max(clip, axis_names="FC")
equalize(image), experimental.equalize(clip)
nonsilent_region(audio, window_length=16, cutoff_db=-30), nonsilent_region(audio)
nonsilent_region(audio * 0, window_length=16), nonsilent_region(audio, window_length=8, reference_power=1e6)
decoders.audio(sound_file), decoders.audio(sound_file, dtype=INT16)
segmentation.random_object_bbox(objects, classes=[2], output_class=True)
segmentation.random_object_bbox(objects, k_largest=1, ignore_class=True, format="start_end")
segmentation.random_object_bbox(objects, foreground_prob=0, format="box", output_class=True)
segmentation.random_object_bbox(objects, threshold=[3, 3]), segmentation.random_object_bbox(objects, classes=[5])
resize(image, size=(7, 9), interp_type=INTERP_NN), resize(image, resize_x=31, interp_type=INTERP_NN)
resize(cast(volume * 1000, dtype=INT16), size=(8, 4, 4), interp_type=INTERP_NN)
"""

FLOATS = """
math.sqrt(levels), math.rsqrt(levels), math.cbrt(numbers), math.exp(matrix / 3), math.log(levels), math.log2(levels)
math.log10(levels), math.sin(matrix), math.cos(matrix), math.tan(matrix / 3), math.asin(matrix / 3), math.acos(matrix / 3)
math.atan(matrix), math.sinh(matrix / 3), math.cosh(matrix / 3), math.tanh(matrix), math.asinh(matrix), math.acosh(levels)
math.atanh(matrix / 4), math.atan2(matrix, 2), math.pow(matrix, 2), math.fpow(levels, 0.5)
crop_mirror_normalize(image, crop=(6, 5), mirror=coin, mean=[120, 110, 100], std=[58, 57, 56], crop_pos_x=share)
crop_mirror_normalize(decoders.image(png), crop=(4, 5), output_layout=NHWC, std=255.0, pad_output=True, mirror=1)
crop_mirror_normalize(image, crop=(14, 13), out_of_bounds_policy="pad", fill_values=[1, 2, 3], mean=[128, 120, 110], std=64.0, mirror=coin, crop_pos_x=share)
crop_mirror_normalize(clip, crop=(4, 4), output_layout="CFHW", std=128.0), crop_mirror_normalize(clip, crop=(3, 4), output_layout="FCHW", std=128.0)
crop_mirror_normalize(255 - image, crop=(4, 4), std=100.0, scale=0.5, shift=1), crop_mirror_normalize(floats, mean=share)
crop_mirror_normalize(planes, crop=(4, 4), mean=[1, 2, 3], std=100.0, mirror=1, output_layout="HWC")
crop_mirror_normalize(volume, crop=(2, 3, 4), output_layout="CDHW", mirror=coin, std=2.0)
resize(floats, size=(4, 9)), resize(floats, resize_shorter=4, antialias=False), resize(volume, size=(3, 7, 4))
resize(volume, resize_z=7)
color_twist(floats, hue=40, saturation=0.7, contrast=1.2, brightness=0.9), hsv(floats, hue=share * 100, value=1.2, dtype=FLOAT)
brightness_contrast(floats, brightness=1.1, brightness_shift=0.1, contrast=share), contrast(floats[:2, :2, :1], contrast=2, contrast_center=1)
gaussian_blur(floats, sigma=0.8), gaussian_blur(floats, window_size=[3, 9]), gaussian_blur(volume, sigma=share + 0.3)
rotate(floats, angle=25, fill_value=0), warp_affine(floats, matrix=[1, 0.2, -1, 0.1, 0.9, 0.5], size=[5, 5])
filter(floats, Constant(np.float32([[1, 2, 0], [0, -1, 0.5]])))
transforms.scale(scale=[2, 3], center=[1, 2]), transforms.rotation(angle=share * 100, center=[1, 2]), transforms.shear(shear=[0.1, 0.2])
transforms.translation(transforms.rotation(angle=30), offset=[1, 2]), transforms.shear(angles=[10, 20], center=[3, 1])
transforms.combine(transforms.scale(scale=[2, 3]), transforms.translation(offset=[1, 2]), reverse_order=True)
reductions.mean(floats), reductions.mean(matrix, axes=0), reductions.mean_square(matrix), reductions.rms(levels / 100), reductions.mean(integers)
reductions.std_dev(matrix, reductions.mean(matrix)), reductions.sum(floats, axes=[0, 2], keep_dims=True)
reductions.variance(matrix, reductions.mean(matrix, axes=1, keep_dims=True), axes=1, ddof=1)
normalize(matrix), normalize(matrix, axes=[1], ddof=1, epsilon=0.1), normalize(image[:4, :4], axis_names="HW"), normalize(matrix * 0 + 2)
normalize(matrix, mean=1.0, stddev=2.0, scale=3, shift=1), normalize(matrix, mean=reductions.mean(matrix, axes=0, keep_dims=True))
bb_flip(boxes, ltrb=True), bb_flip(boxes / 2, horizontal=coin, vertical=1)
box_encoder(boxes, classes, anchors=[0, 0, 0.5, 0.5, 0.1, 0.2, 0.5, 0.8, 0.5, 0.5, 1, 1, 0.8, 0, 1, 0.2, 0.1, 0.1, 0.6, 0.7])
box_encoder(boxes, classes, anchors=[0, 0, 0.5, 0.5, 0.4, 0.3, 1, 0.8, 0.8, 0, 1, 0.2], offset=True, scale=300, stds=[0.1, 0.1, 0.2, 0.2], criteria=0.3)
decoders.audio(sound_file, downmix=True), preemphasis_filter(audio), preemphasis_filter(audio[90:99], preemph_coeff=share, border="reflect")
spectrogram(audio / 4, nfft=64, window_length=40, window_step=50), spectrogram(audio / 4, window_length=30, window_step=60, power=1, layout="tf")
spectrogram(audio / 4, window_length=21, window_step=70, center_windows=False), spectrogram(audio[70:], window_length=4, window_step=50, window_fn=[1, 2, 1, 0.5], reflect_padding=False)
mel_filter_bank(powers, nfilter=8, sample_rate=16000), mel_filter_bank(powers / 9, nfilter=6, mel_formula="htk", normalize=False, freq_low=300, freq_high=9000)
to_decibels(powers) / 10, to_decibels(powers, multiplier=2.302585, reference=1.0, cutoff_db=-5)
mfcc(powers / 9, n_mfcc=5), mfcc(powers / 90, n_mfcc=4, normalize=True, lifter=6), mfcc(powers / 9, dct_type=3, n_mfcc=3)
mfcc(powers / 9, dct_type=1, n_mfcc=3), mfcc(powers / 9, dct_type=4, n_mfcc=3, axis=1, normalize=True)
"""

ONE_LEVEL = """
decoders.image(png, output_type=GRAY), decoders.image(png, output_type=YCbCr)
color_space_conversion(image, image_type=RGB, output_type=GRAY), color_space_conversion(image, image_type=BGR, output_type=YCbCr)
color_space_conversion(image, image_type=YCbCr, output_type=RGB), color_space_conversion(image[:, :, :1], image_type=GRAY, output_type=RGB)
crop_mirror_normalize(image, crop=(4, 4), mean=128.0, dtype=INT8), crop_mirror_normalize(image, crop=(4, 4), output_dtype=FLOAT16)
resize(image, size=7), resize(image, resize_shorter=7), resize(image, resize_longer=25), resize(image, resize_x=9)
resize(image, size=(8, 8), mode="not_larger"), resize(image, size=(8, 9), mode="not_smaller", max_size=11), resize(image, resize_y=5, mode="stretch")
resize(image, resize_shorter=7, subpixel_scale=False), resize(image, resize_x=-9, resize_y=share * 20), resize(image, size=(5, 6), antialias=False)
resize(image, size=(6, 5), roi_start=[0.1, 0.9], roi_end=[0.7, 0.2], roi_relative=True), resize(image, size=(6, 5), interp_type=INTERP_TRIANGULAR)
resize(image, size=(7, 6), interp_type=INTERP_CUBIC), resize(image, size=(17, 19), interp_type=INTERP_CUBIC), resize(image, size=(7, 6), interp_type=INTERP_LANCZOS3)
resize(image, size=(7, 6), interp_type=INTERP_GAUSSIAN), resize(image, size=(7, 22), min_filter=INTERP_LINEAR, mag_filter=INTERP_CUBIC)
resize(clip, size=(4, 5)), resize(planes, size=(4, 5)), resize(image, size=(4, 5), dtype=FLOAT), resize(shorts, size=(3, 7))
crop(resize(flip(decoders.image_crop(png, crop=(10, 9))), resize_shorter=7), crop=(5, 5))
color_twist(image, hue=120), color_twist(image, hue=-20, saturation=1.3, contrast=share, brightness=1.1), color_twist(clip, saturation=0)
hsv(image, hue=share * 90, saturation=0.5, value=1.2), hsv(floats * 255, saturation=2), hue(image, hue=30), saturation(image, saturation=share)
brightness_contrast(image, brightness=1.2, brightness_shift=0.1, contrast=0.7), brightness(image, brightness=share), contrast(image, contrast=1.5, contrast_center=100)
brightness_contrast(image[:4, :4], brightness_shift=0.1, contrast=0.5, dtype=FLOAT), brightness_contrast(shorts, contrast=0.5, brightness_shift=0.1)
gaussian_blur(image, sigma=1.5), gaussian_blur(image, window_size=5), gaussian_blur(image, sigma=[0.5, 9.0]), gaussian_blur(clip, sigma=share, window_size=3)
rotate(image, angle=30, fill_value=128), rotate(image, angle=share * 125), rotate(image, angle=-10, keep_size=True), rotate(image, angle=90, interp_type=INTERP_NN)
rotate(clip, angle=45, size=[6, 7], fill_value=0), warp_affine(image, matrix=[1, 0.3, -2, 0, 1.1, 1], fill_value=9)
warp_affine(image, transforms.rotation(angle=20, center=[6, 6]), inverse_map=False), warp_affine(image, matrix=[1, 0, 2, 0, 1, -3], interp_type=INTERP_NN, size=[6, 20])
augmentations.invert(image), augmentations.equalize(image), augmentations.auto_contrast(image), augmentations.identity(image)
"""

# Each with a fixed sign.
ONE_LEVEL += "".join(
    f"augmentations.{name}.augmentation(randomly_negate=False)"
    f"(image, magnitude_bin=coin * 3 + 2, num_magnitude_bins={bins}, shape=image.shape())\n"
    for names, bins in [
        ("shear_x shear_y translate_x translate_y rotate brightness contrast color sharpness", 11),
        ("posterize solarize solarize_add", 7),
        ("translate_x_no_shape translate_y_no_shape", 201),
    ]
    for name in names.split()
)

TOLERANCES = {
    0: EXACT,
    2e-5: FLOATS,
    # DALI interpolates its cubic from a table with steps of 1/32, which is that far off.
    1e-3: "resize(volume, size=(5, 3, 4), interp_type=INTERP_CUBIC, antialias=False)",
    1: ONE_LEVEL,
    # The resampling filter is another one.
    2e-3: """
        decoders.audio(sound_file, sample_rate=11025, downmix=True), decoders.audio(sound_file, sample_rate=5000 + share * 999)
        audio_resample(decoders.audio(sound_file)[0], scale=1.5), audio_resample(decoders.audio(sound_file)[0], in_rate=3, out_rate=2)
    """,
    # A JPEG that shrinks by four or more is decoded at a reduced size.
    8: "resize(decoders.image(large), resize_shorter=10), resize(decoders.image(large), size=(20, 20))",
}

# Every element of every output is compared in distribution, or else the shape if that varies.
RANDOM = """
random.coin_flip(), random.coin_flip(probability=0.2, dtype=BOOL), random.coin_flip(probability=share, shape=[2])
random.uniform(), random.uniform(range=[2, 5], shape=[2]), random.uniform(values=[1, 4, 9]), random.uniform(label)
random.uniform(range=[1, 3], dtype=INT32)
random.normal(), random.normal(mean=3, stddev=share, shape=[3]), uniform(range=stack(share, share + 1))
random.choice(5), random.choice([2, 4, 8], p=[0.5, 0.2, 0.3]), random.choice(matrix, shape=[2])
decoders.image_random_crop(large), decoders.image_random_crop(large, random_area=[0.9, 1], num_attempts=2)
decoders.image_random_crop(large, random_area=[0.1, 0.3], random_aspect_ratio=[2, 3], num_attempts=100)
random_resized_crop(decoders.image(large), size=[2, 1]), random_resized_crop(floats, size=1, random_area=[0.3, 0.5])
random_bbox_crop(boxes, classes, thresholds=[0, 0.1, 0.3], scaling=[0.3, 1], aspect_ratio=[0.5, 2], bbox_layout="xyXY")
random_bbox_crop(boxes, thresholds=[0.5], threshold_type="overlap", scaling=[0.3, 0.8], allow_no_crop=False, all_boxes_above_threshold=False, output_bbox_indices=True)
random_bbox_crop(boxes / 2, classes, scaling=[0.2, 0.6], aspect_ratio=[0.8, 1.5], num_attempts=50, bbox_layout="xyWH", bbox_prune_threshold=0.4)
random_bbox_crop(boxes, crop_shape=[30, 20], input_shape=[50, 60], shape_layout="HW", allow_no_crop=False)
segmentation.random_object_bbox(objects, output_class=True), segmentation.random_object_bbox(objects, ignore_class=True, foreground_prob=0.6)
segmentation.random_object_bbox(objects, class_weights=[3, 1], k_largest=2, format="box")
roi_random_crop(objects, crop_shape=[4, 3], roi_start=[1, 2], roi_end=[3, 9]), roi_random_crop(crop_shape=[5], roi_start=[1], roi_shape=[2])
reductions.mean(auto_augment.auto_augment(image, shape=image.shape()), axes=[0, 1]), auto_augment.auto_augment(image, "svhn")[2, 3]
auto_augment.auto_augment(image, "reduced_cifar10", max_translate_abs=5)[2, 3], auto_augment.auto_augment(image, "reduced_image_net")[2, 3]
rand_augment.rand_augment(image, 2, 15, max_translate_abs=6)[2, 3], rand_augment.rand_augment(image, 1, 9, shape=(12, 17), monotonic_mag=False)[2, 3]
trivial_augment.trivial_augment_wide(image, excluded=["equalize"])[2, 3]
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]
