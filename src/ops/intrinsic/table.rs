//! The table of intrinsics. `row.rs` explains the notation.

use super::Effect::{Atomic, Copy, Fence, Load, Opaque, Register, Store};
use super::Place::{Deref, Fixed, Indexed};
use super::row::intrinsics;
use super::{Effect, Place};
use crate::ops::Modes;

const BUFFER: Place = Fixed(Modes::BUFFER);
const CONSTANT: Place = Fixed(Modes::CONSTANT);
const GLOBAL: Place = Fixed(Modes::GLOBAL);
const IMAGE: Place = Fixed(Modes::IMAGE);
const INPUT: Place = Fixed(Modes::SHADER_IN);
const OUTPUT: Place = Fixed(Modes::SHADER_OUT);
const PIXEL_LOCAL: Place = Fixed(Modes::PIXEL_LOCAL);
const SCRATCH: Place = Fixed(Modes::TEMP);
const SHARED: Place = Fixed(Modes::SHARED);
const SSBO: Place = Fixed(Modes::SSBO);
const TASK_PAYLOAD: Place = Fixed(Modes::TASK_PAYLOAD);
const UBO: Place = Fixed(Modes::UBO);

const CALLEE: Modes = Modes::BUFFER.union(Modes::IMAGE);
const FENCED_BY_GLSL: Modes = CALLEE.union(Modes::SHARED).union(Modes::SHADER_OUT);
const SEEN_OUTSIDE: Modes = CALLEE.union(Modes::SHADER_OUT);
const HIT: Modes = Modes::SHADER_CALL_DATA.union(Modes::RAY_HIT_ATTRIB);
const NODE: Modes = Modes::NODE_PAYLOAD.union(Modes::NODE_PAYLOAD_IN);
const MATRICES: Effect = Opaque(Modes::empty());

intrinsics! {
    // Variables, through derefs.
    LoadDeref load_deref(deref: deref) -> vector [REMOVABLE] {Access} => Load(Deref);
    StoreDeref store_deref(deref: deref, value: vector) {WriteMask, Access} => Store(Deref);
    CopyDeref copy_deref(destination: deref, source: deref) {DstAccess, SrcAccess} => Copy;
    MemcpyDeref memcpy_deref(destination: deref, source: deref, size: 1)
        {DstAccess, SrcAccess} => Copy;
    DerefAtomic deref_atomic(deref: deref, value: 1) -> 1 {Access, AtomicOp} => Atomic(Deref);
    DerefAtomicSwap deref_atomic_swap(deref: deref, compare: 1, value: 1) -> 1
        {Access, AtomicOp} => Atomic(Deref);
    InterpDerefAtCentroid interp_deref_at_centroid(deref: deref) -> vector [PURE, VARYING]
        => Load(Deref);
    InterpDerefAtSample interp_deref_at_sample(deref: deref, sample: 1) -> vector [PURE, VARYING]
        => Load(Deref);
    InterpDerefAtOffset interp_deref_at_offset(deref: deref, position: 2) -> vector
        [PURE, VARYING] => Load(Deref);
    InterpDerefAtVertex interp_deref_at_vertex(deref: deref, vertex: 1) -> vector [PURE, VARYING]
        => Load(Deref);
    DerefBufferArrayLength deref_buffer_array_length(deref: deref) -> 1 [PURE] {Access};
    DerefImplicitArrayLength deref_implicit_array_length(deref: deref) -> 1 [PURE];
    DerefModeIs deref_mode_is(deref: any) -> 1 [PURE] {MemoryModes};
    AddrModeIs addr_mode_is(pointer: any) -> 1 [PURE] {MemoryModes};
    DerefTextureSrc deref_texture_src(texture: any) -> 1 [PURE];
    LoadBufferPtrDeref load_buffer_ptr_deref(descriptor: any) -> vector [PURE]
        {Access, ResourceType};

    // Parameters and registers.
    LoadParam load_param() -> vector [REMOVABLE] {ParamIdx};
    DeclReg decl_reg() -> 1 [REMOVABLE] {NumComponents, NumArrayElems, BitSize, Divergent};
    LoadReg load_reg(register: 1) -> vector [REMOVABLE, VARYING]
        {Base, LegacyFabs: Rare, LegacyFneg: Rare} => Register;
    LoadRegIndirect load_reg_indirect(register: 1, element: 1) -> vector [REMOVABLE, VARYING]
        {Base, LegacyFabs: Rare, LegacyFneg: Rare} => Register;
    StoreReg store_reg(value: vector, register: 1) {Base, WriteMask, LegacyFsat: Rare} => Register;
    StoreRegIndirect store_reg_indirect(value: vector, register: 1, element: 1)
        {Base, WriteMask, LegacyFsat: Rare} => Register;
    ParallelCopy parallel_copy(source: any, destination: any) -> vector
        {SrcIsReg, DstIsReg} => Register;

    // Barriers. Those after the first are from before barriers had scopes.
    Barrier barrier() {ExecutionScope, MemoryScope, MemorySemantics, MemoryModes} => Fence(Indexed);
    ControlBarrier control_barrier() => Fence(Fixed(Modes::empty()));
    MemoryBarrier memory_barrier() => Fence(Fixed(FENCED_BY_GLSL));
    GroupMemoryBarrier group_memory_barrier() => Fence(Fixed(FENCED_BY_GLSL));
    MemoryBarrierAtomicCounter memory_barrier_atomic_counter() => Fence(BUFFER);
    MemoryBarrierBuffer memory_barrier_buffer() => Fence(BUFFER);
    MemoryBarrierImage memory_barrier_image() => Fence(IMAGE);
    MemoryBarrierShared memory_barrier_shared() => Fence(SHARED);
    MemoryBarrierTcsPatch memory_barrier_tcs_patch() => Fence(OUTPUT);
    BeginInvocationInterlock begin_invocation_interlock() => Fence(Fixed(SEEN_OUTSIDE));
    EndInvocationInterlock end_invocation_interlock() => Fence(Fixed(SEEN_OUTSIDE));

    // Descriptors.
    VulkanResourceIndex vulkan_resource_index(element: 1) -> vector [PURE]
        {DescSet, Binding, DescType, ResourceType: Recent};
    VulkanResourceReindex vulkan_resource_reindex(index: vector, delta: 1) -> vector [PURE]
        {DescType};
    LoadVulkanDescriptor load_vulkan_descriptor(index: any) -> vector [PURE] {DescType};
    LoadHeapDescriptor load_heap_descriptor(element: 1) -> vector [PURE] {ResourceType};
    LoadResourceHeapData load_resource_heap_data(offset: 1) -> vector [PURE]
        {AlignMul, AlignOffset};
    IsNullDescriptor is_null_descriptor(descriptor: any) -> 1 of 1 [PURE];
    GetSsboSize get_ssbo_size(buffer: any) -> 1 [PURE] {Access};
    GetUboSize get_ubo_size(buffer: any) -> 1 [PURE] {Access: Recent};
    LoadSsboAddress load_ssbo_address(buffer: any, delta: 1 = optional) -> vector [PURE];

    // Memory by address.
    LoadUniform load_uniform(offset: 1) -> vector [PURE]
        {Access: Recent, Base, Range, DestType} => Load(Fixed(Modes::UNIFORM));
    LoadKernelInput load_kernel_input(offset: 1) -> vector [PURE]
        {Base, Range, AlignMul, AlignOffset} => Load(Fixed(Modes::UNIFORM));
    LoadPushConstant load_push_constant(offset: 1) -> vector [PURE]
        {Base, Range, AlignMul: Recent, AlignOffset: Recent} => Load(Fixed(Modes::PUSH_CONST));
    LoadConstant load_constant(offset: 1) -> vector [PURE]
        {Base, Range, Access: Recent, AlignMul, AlignOffset} => Load(CONSTANT);
    LoadUbo load_ubo(buffer: any, offset: 1) -> vector [PURE]
        {Access, AlignMul, AlignOffset, RangeBase, Range} => Load(UBO);
    LoadUboVec4 load_ubo_vec4(buffer: any, offset: 1) -> vector [PURE]
        {Access, Base, Component} => Load(UBO);
    LoadSsbo load_ssbo(buffer: any, offset: 1) -> vector [REMOVABLE]
        {Access, AlignMul, AlignOffset, OffsetShift: Recent} => Load(SSBO);
    StoreSsbo store_ssbo(value: vector, buffer: any, offset: 1)
        {WriteMask, Access, AlignMul, AlignOffset, OffsetShift: Recent} => Store(SSBO);
    SsboAtomic ssbo_atomic(buffer: any, offset: 1, value: 1) -> 1
        {Access, AtomicOp, OffsetShift: Recent} => Atomic(SSBO);
    SsboAtomicSwap ssbo_atomic_swap(buffer: any, offset: 1, compare: 1, value: 1) -> 1
        {Access, AtomicOp, OffsetShift: Recent} => Atomic(SSBO);
    LoadShared load_shared(offset: 1) -> vector [REMOVABLE]
        {Base, Access: Recent, AlignMul, AlignOffset} => Load(SHARED);
    StoreShared store_shared(value: vector, offset: 1)
        {Base, Access: Recent, WriteMask, AlignMul, AlignOffset} => Store(SHARED);
    SharedAtomic shared_atomic(offset: 1, value: 1) -> 1 {Base, AtomicOp} => Atomic(SHARED);
    SharedAtomicSwap shared_atomic_swap(offset: 1, compare: 1, value: 1) -> 1
        {Base, AtomicOp} => Atomic(SHARED);
    LoadTaskPayload load_task_payload(offset: 1) -> vector [REMOVABLE]
        {Base, Access: Recent, AlignMul, AlignOffset} => Load(TASK_PAYLOAD);
    StoreTaskPayload store_task_payload(value: vector, offset: 1)
        {Base, Access: Recent, WriteMask, AlignMul, AlignOffset} => Store(TASK_PAYLOAD);
    TaskPayloadAtomic task_payload_atomic(offset: 1, value: 1) -> 1
        {Base, AtomicOp} => Atomic(TASK_PAYLOAD);
    TaskPayloadAtomicSwap task_payload_atomic_swap(offset: 1, compare: 1, value: 1) -> 1
        {Base, AtomicOp} => Atomic(TASK_PAYLOAD);
    LoadGlobal load_global(address: 1) -> vector [REMOVABLE]
        {Access, AlignMul, AlignOffset} => Load(GLOBAL);
    LoadGlobal2x32 load_global_2x32(address: 2) -> vector [REMOVABLE]
        {Access, AlignMul, AlignOffset} => Load(GLOBAL);
    LoadGlobalBounded load_global_bounded(address: 1, offset: 1, bound: 1) -> vector [REMOVABLE]
        {Access, AlignMul, AlignOffset} => Load(GLOBAL);
    LoadGlobalConstant load_global_constant(address: 1) -> vector [PURE]
        {Access, AlignMul, AlignOffset} => Load(CONSTANT);
    LoadGlobalConstantOffset load_global_constant_offset(address: 1, offset: 1) -> vector [PURE]
        {Access, AlignMul, AlignOffset} => Load(CONSTANT);
    LoadGlobalConstantBounded load_global_constant_bounded(address: 1, offset: 1, bound: 1)
        -> vector [PURE] {Access, AlignMul, AlignOffset} => Load(CONSTANT);
    StoreGlobal store_global(value: vector, address: 1)
        {WriteMask, Access, AlignMul, AlignOffset} => Store(GLOBAL);
    StoreGlobal2x32 store_global_2x32(value: vector, address: 2)
        {WriteMask, Access, AlignMul, AlignOffset} => Store(GLOBAL);
    GlobalAtomic global_atomic(address: 1, value: 1) -> 1 {AtomicOp} => Atomic(GLOBAL);
    GlobalAtomic2x32 global_atomic_2x32(address: 2, value: 1) -> 1 {AtomicOp} => Atomic(GLOBAL);
    GlobalAtomicSwap global_atomic_swap(address: 1, compare: 1, value: 1) -> 1
        {AtomicOp} => Atomic(GLOBAL);
    GlobalAtomicSwap2x32 global_atomic_swap_2x32(address: 2, compare: 1, value: 1) -> 1
        {AtomicOp} => Atomic(GLOBAL);
    LoadScratch load_scratch(offset: 1) -> vector [REMOVABLE, VARYING]
        {Access: Recent, AlignMul, AlignOffset} => Load(SCRATCH);
    StoreScratch store_scratch(value: vector, offset: 1)
        {AlignMul, AlignOffset, WriteMask} => Store(SCRATCH);
    LoadStack load_stack() -> vector [REMOVABLE]
        {Base, AlignMul, AlignOffset, CallIdx, ValueId} => Load(SCRATCH);
    StoreStack store_stack(value: vector)
        {Base, AlignMul, AlignOffset, WriteMask, CallIdx, ValueId} => Store(SCRATCH);
    LoadPreamble load_preamble() -> vector [PURE, UNIFORM] {Base, PreambleClass: Rare};
    StorePreamble store_preamble(value: vector) {Base, PreambleClass: Rare};
    StorePreambleDynamic store_preamble_dynamic(value: vector, slot: 1) {PreambleClass: Rare};

    // Inputs and outputs by location.
    LoadInput load_input(offset: 1) -> vector [PURE, VARYING]
        {Base, Range: Recent, Component, DestType, IoSemantics} => Load(INPUT);
    LoadPerPrimitiveInput load_per_primitive_input(offset: 1) -> vector [PURE, VARYING]
        {Base, Component, DestType, IoSemantics} => Load(INPUT);
    LoadInputVertex load_input_vertex(vertex: 1, offset: 1) -> vector [PURE, VARYING]
        {Base, Component, DestType, IoSemantics} => Load(INPUT);
    LoadPerVertexInput load_per_vertex_input(vertex: 1, offset: 1) -> vector [PURE, VARYING]
        {Base, Range: Recent, Component, DestType, IoSemantics} => Load(INPUT);
    LoadInterpolatedInput load_interpolated_input(barycentric: 2, offset: 1) -> vector
        [PURE, VARYING] {Base, Component, DestType, IoSemantics} => Load(INPUT);
    LoadFsInputInterpDeltas load_fs_input_interp_deltas(offset: 1) -> 3 [PURE, VARYING]
        {Base, Component, IoSemantics} => Load(INPUT);
    LoadOutput load_output(offset: 1) -> vector [REMOVABLE, VARYING]
        {Base, Range: Recent, Component, DestType, IoSemantics} => Load(OUTPUT);
    LoadPerVertexOutput load_per_vertex_output(vertex: 1, offset: 1) -> vector [REMOVABLE, VARYING]
        {Base, Range: Recent, Component, DestType, IoSemantics} => Load(OUTPUT);
    LoadPerViewOutput load_per_view_output(view: 1, offset: 1) -> vector [REMOVABLE, VARYING]
        {Base, Range, Component, DestType, IoSemantics} => Load(OUTPUT);
    LoadPerPrimitiveOutput load_per_primitive_output(primitive: 1, offset: 1) -> vector
        [REMOVABLE, VARYING] {Base, Component, DestType, IoSemantics} => Load(OUTPUT);
    StoreOutput store_output(value: vector, offset: 1)
        {Base, Range: Recent, WriteMask, Component, SrcType, IoSemantics, Xfb, Xfb2: Former}
        => Store(OUTPUT);
    StorePerVertexOutput store_per_vertex_output(value: vector, vertex: 1, offset: 1)
        {Base, Range: Recent, WriteMask, Component, SrcType, IoSemantics} => Store(OUTPUT);
    StorePerViewOutput store_per_view_output(value: vector, view: 1, offset: 1)
        {Base, Range, WriteMask, Component, SrcType, IoSemantics} => Store(OUTPUT);
    StorePerPrimitiveOutput store_per_primitive_output(value: vector, primitive: 1, offset: 1)
        {Base, Range: Recent, WriteMask, Component, SrcType, IoSemantics} => Store(OUTPUT);
    LoadPixelLocal load_pixel_local(offset: 1) -> vector [REMOVABLE, VARYING]
        {Base, Range, Component, DestType, Format, IoSemantics} => Load(PIXEL_LOCAL);
    StorePixelLocal store_pixel_local(value: vector, offset: 1)
        {Base, Range, WriteMask, Component, Format, SrcType, IoSemantics} => Store(PIXEL_LOCAL);
    LoadBarycentricPixel load_barycentric_pixel() -> 2 of 32 [PURE] {InterpMode};
    LoadBarycentricCentroid load_barycentric_centroid() -> 2 of 32 [PURE] {InterpMode};
    LoadBarycentricSample load_barycentric_sample() -> 2 of 32 [PURE] {InterpMode};
    LoadBarycentricAtSample load_barycentric_at_sample(sample: 1) -> 2 of 32 [PURE, VARYING]
        {InterpMode};
    LoadBarycentricAtOffset load_barycentric_at_offset(position: 2) -> 2 of 32 [PURE, VARYING]
        {InterpMode};
    LoadBarycentricModel load_barycentric_model() -> 3 of 32 [PURE] {InterpMode};
    LoadBarycentricCoordPixel load_barycentric_coord_pixel() -> 3 of 32 [PURE] {InterpMode};
    LoadBarycentricCoordCentroid load_barycentric_coord_centroid() -> 3 of 32 [PURE] {InterpMode};
    LoadBarycentricCoordSample load_barycentric_coord_sample() -> 3 of 32 [PURE] {InterpMode};
    LoadBarycentricCoordAtSample load_barycentric_coord_at_sample(sample: 1) -> 3 of 32
        [PURE, VARYING] {InterpMode};
    LoadBarycentricCoordAtOffset load_barycentric_coord_at_offset(position: 2) -> 3 of 32
        [PURE, VARYING] {InterpMode};

    // Images: by deref, by index, by handle, and from a heap.
    ImageDerefLoad image_deref_load(image: deref, coordinates: any, sample: 1, lod: 1) -> vector
        [REMOVABLE] {ImageDim, ImageArray, Format, Access, DestType} => Load(IMAGE);
    ImageDerefSparseLoad image_deref_sparse_load(image: deref, coordinates: any, sample: 1,
        lod: 1) -> vector [REMOVABLE]
        {ImageDim, ImageArray, Format, Access, DestType} => Load(IMAGE);
    ImageDerefStore image_deref_store(image: deref, coordinates: any, sample: 1, value: vector,
        lod: 1) {ImageDim, ImageArray, Format, Access, SrcType} => Store(IMAGE);
    ImageDerefAtomic image_deref_atomic(image: deref, coordinates: any, sample: 1, value: 1) -> 1
        {ImageDim, ImageArray, Format, Access, AtomicOp} => Atomic(IMAGE);
    ImageDerefAtomicSwap image_deref_atomic_swap(image: deref, coordinates: any, sample: 1,
        compare: 1, value: 1) -> 1
        {ImageDim, ImageArray, Format, Access, AtomicOp} => Atomic(IMAGE);
    ImageDerefSize image_deref_size(image: deref, lod: 1) -> vector [PURE]
        {ImageDim, ImageArray, Format, Access};
    ImageDerefLevels image_deref_levels(image: deref) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access};
    ImageDerefSamples image_deref_samples(image: deref) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access};
    ImageDerefFormat image_deref_format(image: deref) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access};
    ImageDerefOrder image_deref_order(image: deref) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access};
    ImageDerefTexelAddress image_deref_texel_address(image: deref, coordinates: any, sample: 1)
        -> 1 [PURE] {ImageDim, ImageArray, Format, Access};
    ImageDerefSamplesIdentical image_deref_samples_identical(image: deref, coordinates: any) -> 1
        [REMOVABLE] {ImageDim, ImageArray, Format, Access} => Load(IMAGE);
    ImageDerefDescriptorAmd image_deref_descriptor_amd(image: deref) -> vector [PURE]
        {ImageDim, ImageArray, Format, Access};
    ImageDerefFragmentMaskLoadAmd image_deref_fragment_mask_load_amd(image: deref,
        coordinates: any) -> 1 of 32 [PURE] {ImageDim, ImageArray, Format, Access};
    ImageLoad image_load(image: 1, coordinates: any, sample: 1, lod: 1) -> vector [REMOVABLE]
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent, DestType} => Load(IMAGE);
    ImageSparseLoad image_sparse_load(image: 1, coordinates: any, sample: 1, lod: 1) -> vector
        [REMOVABLE]
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent, DestType} => Load(IMAGE);
    ImageStore image_store(image: 1, coordinates: any, sample: 1, value: vector, lod: 1)
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent, SrcType} => Store(IMAGE);
    ImageAtomic image_atomic(image: 1, coordinates: any, sample: 1, value: 1) -> 1
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent, AtomicOp} => Atomic(IMAGE);
    ImageAtomicSwap image_atomic_swap(image: 1, coordinates: any, sample: 1, compare: 1, value: 1)
        -> 1 {ImageDim, ImageArray, Format, Access, RangeBase: Recent, AtomicOp} => Atomic(IMAGE);
    ImageSize image_size(image: 1, lod: 1) -> vector [PURE]
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent};
    ImageLevels image_levels(image: 1) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent};
    ImageSamples image_samples(image: 1) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent};
    ImageFormat image_format(image: 1) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent};
    ImageOrder image_order(image: 1) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent};
    ImageTexelAddress image_texel_address(image: 1, coordinates: any, sample: 1) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent};
    ImageSamplesIdentical image_samples_identical(image: 1, coordinates: any) -> 1 [REMOVABLE]
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent} => Load(IMAGE);
    ImageDescriptorAmd image_descriptor_amd(image: 1) -> vector [PURE]
        {ImageDim, ImageArray, Format, Access, RangeBase: Recent};
    ImageFragmentMaskLoadAmd image_fragment_mask_load_amd(image: 1, coordinates: any) -> 1 of 32
        [PURE] {ImageDim, ImageArray, Format, Access, RangeBase: Recent};
    BindlessImageLoad bindless_image_load(image: any, coordinates: any, sample: 1, lod: 1)
        -> vector [REMOVABLE] {ImageDim, ImageArray, Format, Access, DestType} => Load(IMAGE);
    BindlessImageSparseLoad bindless_image_sparse_load(image: any, coordinates: any, sample: 1,
        lod: 1) -> vector [REMOVABLE]
        {ImageDim, ImageArray, Format, Access, DestType} => Load(IMAGE);
    BindlessImageStore bindless_image_store(image: any, coordinates: any, sample: 1, value: vector,
        lod: 1) {ImageDim, ImageArray, Format, Access, SrcType} => Store(IMAGE);
    BindlessImageAtomic bindless_image_atomic(image: any, coordinates: any, sample: 1, value: 1)
        -> 1 {ImageDim, ImageArray, Format, Access, AtomicOp} => Atomic(IMAGE);
    BindlessImageAtomicSwap bindless_image_atomic_swap(image: any, coordinates: any, sample: 1,
        compare: 1, value: 1) -> 1
        {ImageDim, ImageArray, Format, Access, AtomicOp} => Atomic(IMAGE);
    BindlessImageSize bindless_image_size(image: any, lod: 1) -> vector [PURE]
        {ImageDim, ImageArray, Format, Access};
    BindlessImageLevels bindless_image_levels(image: any) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access};
    BindlessImageSamples bindless_image_samples(image: any) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access};
    BindlessImageFormat bindless_image_format(image: any) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access};
    BindlessImageOrder bindless_image_order(image: any) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access};
    BindlessImageTexelAddress bindless_image_texel_address(image: any, coordinates: any,
        sample: 1) -> 1 [PURE] {ImageDim, ImageArray, Format, Access};
    BindlessImageSamplesIdentical bindless_image_samples_identical(image: any, coordinates: any)
        -> 1 [REMOVABLE] {ImageDim, ImageArray, Format, Access} => Load(IMAGE);
    BindlessImageDescriptorAmd bindless_image_descriptor_amd(image: any) -> vector [PURE]
        {ImageDim, ImageArray, Format, Access};
    BindlessImageFragmentMaskLoadAmd bindless_image_fragment_mask_load_amd(image: any,
        coordinates: any) -> 1 of 32 [PURE] {ImageDim, ImageArray, Format, Access};
    ImageHeapLoad image_heap_load(image: 1, coordinates: any, sample: 1, lod: 1) -> vector
        [REMOVABLE] {ImageDim, ImageArray, Format, Access, DestType} => Load(IMAGE);
    ImageHeapSparseLoad image_heap_sparse_load(image: 1, coordinates: any, sample: 1, lod: 1)
        -> vector [REMOVABLE] {ImageDim, ImageArray, Format, Access, DestType} => Load(IMAGE);
    ImageHeapStore image_heap_store(image: 1, coordinates: any, sample: 1, value: vector, lod: 1)
        {ImageDim, ImageArray, Format, Access, SrcType} => Store(IMAGE);
    ImageHeapAtomic image_heap_atomic(image: 1, coordinates: any, sample: 1, value: 1) -> 1
        {ImageDim, ImageArray, Format, Access, AtomicOp} => Atomic(IMAGE);
    ImageHeapAtomicSwap image_heap_atomic_swap(image: 1, coordinates: any, sample: 1, compare: 1,
        value: 1) -> 1 {ImageDim, ImageArray, Format, Access, AtomicOp} => Atomic(IMAGE);
    ImageHeapSize image_heap_size(image: 1, lod: 1) -> vector [PURE]
        {ImageDim, ImageArray, Format, Access};
    ImageHeapLevels image_heap_levels(image: 1) -> 1 [PURE] {ImageDim, ImageArray, Format, Access};
    ImageHeapSamples image_heap_samples(image: 1) -> 1 [PURE]
        {ImageDim, ImageArray, Format, Access};
    ImageHeapFormat image_heap_format(image: 1) -> 1 [PURE] {ImageDim, ImageArray, Format, Access};
    ImageHeapOrder image_heap_order(image: 1) -> 1 [PURE] {ImageDim, ImageArray, Format, Access};
    ImageHeapTexelAddress image_heap_texel_address(image: 1, coordinates: any, sample: 1) -> 1
        [PURE] {ImageDim, ImageArray, Format, Access};
    ImageHeapSamplesIdentical image_heap_samples_identical(image: 1, coordinates: any) -> 1
        [REMOVABLE] {ImageDim, ImageArray, Format, Access} => Load(IMAGE);
    ImageHeapDescriptorAmd image_heap_descriptor_amd(image: 1) -> vector [PURE]
        {ImageDim, ImageArray, Format, Access};
    ImageHeapFragmentMaskLoadAmd image_heap_fragment_mask_load_amd(image: 1, coordinates: any)
        -> 1 of 32 [PURE] {ImageDim, ImageArray, Format, Access};
    IsSparseTexelsResident is_sparse_texels_resident(code: 1) -> 1 [PURE];
    SparseResidencyCodeAnd sparse_residency_code_and(first: 1, second: 1) -> 1 of 32 [PURE];
    LoadTextureScale load_texture_scale(texture: 1) -> 2 [PURE];
    LoadTextureRectScaling load_texture_rect_scaling(texture: 1) -> 2 [PURE];
    LoadSamplerLodParameters load_sampler_lod_parameters(sampler: 1) -> vector [PURE];
    LoadInputAttachmentCoord load_input_attachment_coord(attachment: 1) -> 3 of 32 [PURE, VARYING];

    // OpenGL's atomic counters.
    AtomicCounterReadDeref atomic_counter_read_deref(deref: deref) -> 1 [REMOVABLE] => Load(BUFFER);
    AtomicCounterIncDeref atomic_counter_inc_deref(deref: deref) -> 1 => Atomic(BUFFER);
    AtomicCounterPreDecDeref atomic_counter_pre_dec_deref(deref: deref) -> 1 => Atomic(BUFFER);
    AtomicCounterPostDecDeref atomic_counter_post_dec_deref(deref: deref) -> 1 => Atomic(BUFFER);
    AtomicCounterAddDeref atomic_counter_add_deref(deref: deref, value: 1) -> 1 => Atomic(BUFFER);
    AtomicCounterMinDeref atomic_counter_min_deref(deref: deref, value: 1) -> 1 => Atomic(BUFFER);
    AtomicCounterMaxDeref atomic_counter_max_deref(deref: deref, value: 1) -> 1 => Atomic(BUFFER);
    AtomicCounterAndDeref atomic_counter_and_deref(deref: deref, value: 1) -> 1 => Atomic(BUFFER);
    AtomicCounterOrDeref atomic_counter_or_deref(deref: deref, value: 1) -> 1 => Atomic(BUFFER);
    AtomicCounterXorDeref atomic_counter_xor_deref(deref: deref, value: 1) -> 1 => Atomic(BUFFER);
    AtomicCounterExchangeDeref atomic_counter_exchange_deref(deref: deref, value: 1) -> 1
        => Atomic(BUFFER);
    AtomicCounterCompSwapDeref atomic_counter_comp_swap_deref(deref: deref, compare: 1, value: 1)
        -> 1 => Atomic(BUFFER);
    AtomicCounterRead atomic_counter_read(counter: 1) -> 1 [REMOVABLE]
        {Base, RangeBase: Recent} => Load(BUFFER);
    AtomicCounterInc atomic_counter_inc(counter: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);
    AtomicCounterPreDec atomic_counter_pre_dec(counter: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);
    AtomicCounterPostDec atomic_counter_post_dec(counter: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);
    AtomicCounterAdd atomic_counter_add(counter: 1, value: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);
    AtomicCounterMin atomic_counter_min(counter: 1, value: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);
    AtomicCounterMax atomic_counter_max(counter: 1, value: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);
    AtomicCounterAnd atomic_counter_and(counter: 1, value: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);
    AtomicCounterOr atomic_counter_or(counter: 1, value: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);
    AtomicCounterXor atomic_counter_xor(counter: 1, value: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);
    AtomicCounterExchange atomic_counter_exchange(counter: 1, value: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);
    AtomicCounterCompSwap atomic_counter_comp_swap(counter: 1, compare: 1, value: 1) -> 1
        {Base, RangeBase: Recent} => Atomic(BUFFER);

    // Subgroups and quads.
    Elect elect() -> 1 [REMOVABLE, CONVERGENT];
    FirstInvocation first_invocation() -> 1 of 32 [REMOVABLE, CONVERGENT, UNIFORM];
    LastInvocation last_invocation() -> 1 of 32 [REMOVABLE, CONVERGENT, UNIFORM];
    Ballot ballot(condition: 1) -> vector [REMOVABLE, CONVERGENT, UNIFORM];
    BallotRelaxed ballot_relaxed(condition: 1) -> vector [REMOVABLE, CONVERGENT, UNIFORM];
    InverseBallot inverse_ballot(mask: any) -> 1 of 1 [PURE, VARYING];
    VoteAny vote_any(condition: 1) -> 1 [REMOVABLE, CONVERGENT, UNIFORM];
    VoteAll vote_all(condition: 1) -> 1 [REMOVABLE, CONVERGENT, UNIFORM];
    VoteFeq vote_feq(operand: vector) -> 1 [REMOVABLE, CONVERGENT, UNIFORM];
    VoteIeq vote_ieq(operand: vector) -> 1 [REMOVABLE, CONVERGENT, UNIFORM];
    ReadInvocation read_invocation(operand: vector, lane: 1) -> vector
        [REMOVABLE, CONVERGENT, UNIFORM];
    ReadFirstInvocation read_first_invocation(operand: vector) -> vector
        [REMOVABLE, CONVERGENT, UNIFORM];
    AsUniform as_uniform(operand: vector) -> vector [REMOVABLE, CONVERGENT, UNIFORM];
    BallotBitfieldExtract ballot_bitfield_extract(mask: any, lane: 1) -> 1 [PURE];
    BallotBitCountReduce ballot_bit_count_reduce(mask: any) -> 1 of 32 [PURE];
    BallotFindLsb ballot_find_lsb(mask: any) -> 1 of 32 [PURE];
    BallotFindMsb ballot_find_msb(mask: any) -> 1 of 32 [PURE];
    BallotBitCountInclusive ballot_bit_count_inclusive(mask: any) -> 1 of 32 [PURE, VARYING];
    BallotBitCountExclusive ballot_bit_count_exclusive(mask: any) -> 1 of 32 [PURE, VARYING];
    Shuffle shuffle(operand: vector, lane: 1) -> vector [REMOVABLE, CONVERGENT];
    ShuffleXor shuffle_xor(operand: vector, delta: 1) -> vector [REMOVABLE, CONVERGENT, VARYING];
    ShuffleUp shuffle_up(operand: vector, delta: 1) -> vector [REMOVABLE, CONVERGENT, VARYING];
    ShuffleDown shuffle_down(operand: vector, delta: 1) -> vector [REMOVABLE, CONVERGENT, VARYING];
    Rotate rotate(operand: vector, delta: 1) -> vector [REMOVABLE, CONVERGENT, VARYING]
        {ClusterSize};
    Reduce reduce(operand: vector) -> vector [REMOVABLE, CONVERGENT] {ReductionOp, ClusterSize};
    InclusiveScan inclusive_scan(operand: vector) -> vector [REMOVABLE, CONVERGENT, VARYING]
        {ReductionOp};
    ExclusiveScan exclusive_scan(operand: vector) -> vector [REMOVABLE, CONVERGENT, VARYING]
        {ReductionOp};
    QuadBroadcast quad_broadcast(operand: vector, lane: 1) -> vector [REMOVABLE, CONVERGENT];
    QuadSwapHorizontal quad_swap_horizontal(operand: vector) -> vector [REMOVABLE, CONVERGENT];
    QuadSwapVertical quad_swap_vertical(operand: vector) -> vector [REMOVABLE, CONVERGENT];
    QuadSwapDiagonal quad_swap_diagonal(operand: vector) -> vector [REMOVABLE, CONVERGENT];
    QuadVoteAny quad_vote_any(condition: 1) -> 1 [REMOVABLE, CONVERGENT];
    QuadVoteAll quad_vote_all(condition: 1) -> 1 [REMOVABLE, CONVERGENT];
    Ddx ddx(operand: vector) -> vector [REMOVABLE, CONVERGENT] {FpMathCtrl: Recent};
    Ddy ddy(operand: vector) -> vector [REMOVABLE, CONVERGENT] {FpMathCtrl: Recent};
    DdxFine ddx_fine(operand: vector) -> vector [REMOVABLE, CONVERGENT] {FpMathCtrl: Recent};
    DdyFine ddy_fine(operand: vector) -> vector [REMOVABLE, CONVERGENT] {FpMathCtrl: Recent};
    DdxCoarse ddx_coarse(operand: vector) -> vector [REMOVABLE, CONVERGENT] {FpMathCtrl: Recent};
    DdyCoarse ddy_coarse(operand: vector) -> vector [REMOVABLE, CONVERGENT] {FpMathCtrl: Recent};

    // Ending a fragment.
    Discard discard() [KILLS];
    Demote demote() [KILLS];
    Terminate terminate() [KILLS];
    DiscardIf discard_if(condition: 1) [KILLS];
    DemoteIf demote_if(condition: 1) [KILLS];
    TerminateIf terminate_if(condition: 1) [KILLS];
    DemoteSamples demote_samples(mask: 1) [KILLS];
    IsHelperInvocation is_helper_invocation() -> 1 [REMOVABLE];
    LoadHelperInvocation load_helper_invocation() -> 1 [REMOVABLE];
    LoadSampleMask load_sample_mask() -> 1 of 32 [REMOVABLE];
    AlphaToCoverage alpha_to_coverage(alpha: 1) -> 1 of 16 [PURE];

    // Geometry, task and mesh shaders, and work graphs.
    EmitVertex emit_vertex() {StreamId} => Opaque(Modes::SHADER_OUT);
    EmitVertexWithCounter emit_vertex_with_counter(vertices: 1, vertices_in_primitive: 1,
        primitives: 1 = optional) {StreamId} => Opaque(Modes::SHADER_OUT);
    EndPrimitive end_primitive() {StreamId};
    EndPrimitiveWithCounter end_primitive_with_counter(vertices: 1, vertices_in_primitive: 1,
        primitives: 1 = optional) {StreamId};
    SetVertexAndPrimitiveCount set_vertex_and_primitive_count(vertices: 1, primitives: 1,
        decomposed: 1 = optional) {StreamId};
    LaunchMeshWorkgroups launch_mesh_workgroups(count: 3) [KILLS]
        {Base, Range} => Opaque(Modes::TASK_PAYLOAD);
    LaunchMeshWorkgroupsWithPayloadDeref launch_mesh_workgroups_with_payload_deref(count: 3,
        payload: any) [KILLS] => Opaque(Modes::TASK_PAYLOAD);
    InitializeNodePayloads initialize_node_payloads(payload: any, count: 1, node: 1)
        {ExecutionScope} => Opaque(NODE);
    EnqueueNodePayloads enqueue_node_payloads(payload: any) => Opaque(NODE);
    FinalizeIncomingNodePayload finalize_incoming_node_payload(payload: any) -> 1 [VARYING]
        => Opaque(NODE);

    // Ray tracing. A callee may use any buffer, image or payload.
    TraceRay trace_ray(scene: any, flags: 1, cull_mask: 1, record_offset: 1, record_stride: 1,
        miss_index: 1, origin: 3, t_min: 1, direction: 3, t_max: 1, payload: any) => Opaque(CALLEE);
    RtTraceRay rt_trace_ray(scene: any, flags: 1, cull_mask: 1, record_offset: 1, record_stride: 1,
        miss_index: 1, origin: 3, t_min: 1, direction: 3, t_max: 1, payload: any)
        {CallIdx, StackSize} => Opaque(Modes::all());
    ExecuteCallable execute_callable(record: 1, payload: any) => Opaque(CALLEE);
    RtExecuteCallable rt_execute_callable(record: 1, payload: any)
        {CallIdx, StackSize} => Opaque(Modes::all());
    RtResume rt_resume() {CallIdx, StackSize} => Opaque(Modes::all());
    ReportRayIntersection report_ray_intersection(distance: 1, hit_kind: 1) -> 1 [VARYING, KILLS]
        => Opaque(CALLEE.union(HIT));
    IgnoreRayIntersection ignore_ray_intersection() [KILLS]
        => Opaque(CALLEE.union(Modes::SHADER_CALL_DATA));
    AcceptRayIntersection accept_ray_intersection() [KILLS]
        => Opaque(CALLEE.union(Modes::SHADER_CALL_DATA));
    TerminateRay terminate_ray() [KILLS] => Opaque(CALLEE.union(Modes::SHADER_CALL_DATA));
    RqInitialize rq_initialize(query: any, scene: any, flags: 1, cull_mask: 1, origin: 3, t_min: 1,
        direction: 3, t_max: 1) => Opaque(Modes::empty());
    RqProceed rq_proceed(query: any) -> 1 [VARYING] => Opaque(Modes::empty());
    RqGenerateIntersection rq_generate_intersection(query: any, distance: 1)
        => Opaque(Modes::empty());
    RqConfirmIntersection rq_confirm_intersection(query: any) => Opaque(Modes::empty());
    RqTerminate rq_terminate(query: any) => Opaque(Modes::empty());
    RqLoad rq_load(query: any, committed: 1 = optional) -> vector [VARYING]
        {Base: Former, RayQueryValue: Recent, Committed: Recent, Column} => Opaque(Modes::empty());

    // Cooperative matrices, which live in variables.
    CmatLength cmat_length() -> 1 of 32 [PURE, UNIFORM] {CmatDesc};
    CmatConstruct cmat_construct(result: any, element: 1) => MATRICES;
    CmatLoad cmat_load(result: any, pointer: any, stride: 1)
        {MatrixLayout} => Opaque(Modes::BUFFER.union(Modes::SHARED));
    CmatStore cmat_store(pointer: any, matrix: any, stride: 1)
        {MatrixLayout} => Opaque(Modes::BUFFER.union(Modes::SHARED));
    CmatMuladd cmat_muladd(result: any, a: any, b: any, c: any) {Saturate, CmatSigned} => MATRICES;
    CmatConvert cmat_convert(result: any, matrix: any)
        {Saturate: Recent, CmatSigned: Recent, FpMathCtrl: Recent} => MATRICES;
    CmatUnaryOp cmat_unary_op(result: any, matrix: any) {AluOp, FpMathCtrl: Recent} => MATRICES;
    CmatBinaryOp cmat_binary_op(result: any, left: any, right: any)
        {AluOp, FpMathCtrl: Recent} => MATRICES;
    CmatScalarOp cmat_scalar_op(result: any, left: any, right: any)
        {AluOp, FpMathCtrl: Recent} => MATRICES;
    CmatBitcast cmat_bitcast(result: any, matrix: any) => MATRICES;
    CmatCopy cmat_copy(result: any, matrix: any) => MATRICES;
    CmatTranspose cmat_transpose(result: any, matrix: any) {FpMathCtrl: Recent} => MATRICES;
    CmatExtract cmat_extract(matrix: any, element: 1) -> 1 [VARYING] => MATRICES;
    CmatInsert cmat_insert(result: any, scalar: 1, matrix: any, element: 1) => MATRICES;

    // System values of workgroups and subgroups.
    LoadLocalInvocationId load_local_invocation_id() -> 3 [PURE];
    LoadLocalInvocationIndex load_local_invocation_index() -> 1 [PURE];
    LoadGlobalInvocationId load_global_invocation_id() -> 3 [PURE];
    LoadGlobalInvocationIdZeroBase load_global_invocation_id_zero_base() -> 3 [PURE];
    LoadGlobalInvocationIndex load_global_invocation_index() -> 1 [PURE];
    LoadWorkgroupId load_workgroup_id() -> 3 [PURE, UNIFORM];
    LoadWorkgroupIdZeroBase load_workgroup_id_zero_base() -> 3 [PURE, UNIFORM];
    LoadBaseWorkgroupId load_base_workgroup_id() -> 3 [PURE, UNIFORM];
    LoadNumWorkgroups load_num_workgroups() -> 3 [PURE, UNIFORM];
    LoadWorkgroupSize load_workgroup_size() -> 3 [PURE, UNIFORM];
    LoadBaseGlobalInvocationId load_base_global_invocation_id() -> 3 [PURE, UNIFORM];
    LoadGlobalSize load_global_size() -> 3 [PURE, UNIFORM];
    LoadWorkgroupIndex load_workgroup_index() -> 1 of 32 [PURE, UNIFORM];
    LoadWorkDim load_work_dim() -> 1 of 32 [PURE, UNIFORM];
    LoadSubgroupSize load_subgroup_size() -> 1 of 32 [PURE, UNIFORM];
    LoadSubgroupId load_subgroup_id() -> 1 of 32 [PURE, UNIFORM];
    LoadNumSubgroups load_num_subgroups() -> 1 of 32 [PURE, UNIFORM];
    LoadCoreId load_core_id() -> 1 of 32 [PURE, UNIFORM];
    LoadShaderIndex load_shader_index() -> 1 of 32 [PURE, UNIFORM];
    LoadCoalescedInputCount load_coalesced_input_count() -> 1 of 32 [PURE, UNIFORM];
    LoadSubgroupInvocation load_subgroup_invocation() -> 1 of 32 [PURE];
    LoadSubgroupEqMask load_subgroup_eq_mask() -> vector [PURE];
    LoadSubgroupGeMask load_subgroup_ge_mask() -> vector [PURE];
    LoadSubgroupGtMask load_subgroup_gt_mask() -> vector [PURE];
    LoadSubgroupLeMask load_subgroup_le_mask() -> vector [PURE];
    LoadSubgroupLtMask load_subgroup_lt_mask() -> vector [PURE];
    LoadScratchBasePtr load_scratch_base_ptr() -> vector [PURE] {Base};
    LoadConstantBasePtr load_constant_base_ptr() -> vector [PURE, UNIFORM];
    LoadSharedBasePtr load_shared_base_ptr() -> vector [PURE, UNIFORM];
    LoadGlobalBasePtr load_global_base_ptr() -> vector [PURE, UNIFORM];
    LoadTaskIbAddr load_task_ib_addr() -> 2 of 32 [PURE, UNIFORM];
    LoadTaskIbStride load_task_ib_stride() -> 1 of 32 [PURE, UNIFORM];
    LoadMeshViewCount load_mesh_view_count() -> 1 of 32 [PURE, UNIFORM];
    LoadMeshViewIndices load_mesh_view_indices(offset: 1) -> vector [PURE] {Base, Range};

    // System values before rasterization.
    LoadVertexId load_vertex_id() -> 1 of 32 [PURE];
    LoadVertexIdZeroBase load_vertex_id_zero_base() -> 1 of 32 [PURE];
    LoadInstanceId load_instance_id() -> 1 of 32 [PURE];
    LoadPrimitiveId load_primitive_id() -> 1 of 32 [PURE];
    LoadInvocationId load_invocation_id() -> 1 of 32 [PURE];
    LoadLayerId load_layer_id() -> 1 of 32 [PURE];
    LoadFirstVertex load_first_vertex() -> 1 of 32 [PURE, UNIFORM];
    LoadIsIndexedDraw load_is_indexed_draw() -> 1 of 32 [PURE, UNIFORM];
    LoadBaseVertex load_base_vertex() -> 1 of 32 [PURE, UNIFORM];
    LoadBaseInstance load_base_instance() -> 1 of 32 [PURE, UNIFORM];
    LoadDrawId load_draw_id() -> 1 of 32 [PURE, UNIFORM];
    LoadViewIndex load_view_index() -> 1 of 32 [PURE, UNIFORM];
    LoadNumVertices load_num_vertices() -> 1 of 32 [PURE, UNIFORM];
    LoadPatchVerticesIn load_patch_vertices_in() -> 1 of 32 [PURE, UNIFORM];
    LoadRasterizationStream load_rasterization_stream() -> 1 of 32 [PURE, UNIFORM];
    LoadProvokingLast load_provoking_last() -> 1 of 32 [PURE, UNIFORM];
    LoadTcsMemAttribStride load_tcs_mem_attrib_stride() -> 1 of 32 [PURE, UNIFORM];
    LoadTessCoord load_tess_coord() -> 3 of 32 [PURE];
    LoadTessCoordXy load_tess_coord_xy() -> 2 of 32 [PURE];
    LoadTessLevelOuter load_tess_level_outer() -> 4 of 32 [PURE];
    LoadTessLevelInner load_tess_level_inner() -> 2 of 32 [PURE];
    LoadTessLevelOuterDefault load_tess_level_outer_default() -> 4 of 32 [PURE, UNIFORM];
    LoadTessLevelInnerDefault load_tess_level_inner_default() -> 2 of 32 [PURE, UNIFORM];
    LoadUserClipPlane load_user_clip_plane() -> 4 of 32 [PURE, UNIFORM] {UcpId};
    LoadXfbAddress load_xfb_address() -> 1 [PURE, UNIFORM] {Base};
    LoadXfbSize load_xfb_size() -> 1 [PURE, UNIFORM] {Base};
    LoadXfbIndexBuffer load_xfb_index_buffer() -> 1 [PURE, UNIFORM];
    LoadViewportXScale load_viewport_x_scale() -> 1 of 32 [PURE, UNIFORM];
    LoadViewportYScale load_viewport_y_scale() -> 1 of 32 [PURE, UNIFORM];
    LoadViewportZScale load_viewport_z_scale() -> 1 of 32 [PURE, UNIFORM];
    LoadViewportXOffset load_viewport_x_offset() -> 1 of 32 [PURE, UNIFORM];
    LoadViewportYOffset load_viewport_y_offset() -> 1 of 32 [PURE, UNIFORM];
    LoadViewportZOffset load_viewport_z_offset() -> 1 of 32 [PURE, UNIFORM];
    LoadViewportScale load_viewport_scale() -> 3 of 32 [PURE, UNIFORM];
    LoadViewportOffset load_viewport_offset() -> 3 of 32 [PURE, UNIFORM];
    LoadViewportXyScaleAndOffset load_viewport_xy_scale_and_offset() -> 4 of 32 [PURE, UNIFORM];

    // System values of fragments.
    LoadFragCoord load_frag_coord() -> 4 of 32 [PURE];
    LoadColor0 load_color0() -> 4 of 32 [PURE];
    LoadColor1 load_color1() -> 4 of 32 [PURE];
    LoadPixelCoord load_pixel_coord() -> 2 of 16 [PURE];
    LoadPointCoord load_point_coord() -> 2 of 32 [PURE];
    LoadSamplePos load_sample_pos() -> 2 of 32 [PURE];
    LoadSamplePosOrCenter load_sample_pos_or_center() -> 2 of 32 [PURE];
    LoadFragSize load_frag_size() -> 2 of 32 [PURE];
    LoadPointCoordMaybeFlipped load_point_coord_maybe_flipped(barycentric: 2 = optional) -> 2 of 32
        [VARYING];
    LoadFragCoordZ load_frag_coord_z() -> 1 of 32 [PURE];
    LoadFragCoordW load_frag_coord_w() -> 1 of 32 [PURE];
    LoadFragCoordWRcp load_frag_coord_w_rcp() -> 1 of 32 [PURE];
    LoadLineCoord load_line_coord() -> 1 of 32 [PURE];
    LoadFrontFaceFsign load_front_face_fsign() -> 1 of 32 [PURE];
    LoadSampleId load_sample_id() -> 1 of 32 [PURE];
    LoadSampleIdNoPerSample load_sample_id_no_per_sample() -> 1 of 32 [PURE];
    LoadSampleMaskIn load_sample_mask_in() -> 1 of 32 [PURE];
    LoadFragInvocationCount load_frag_invocation_count() -> 1 of 32 [PURE];
    LoadFragShadingRate load_frag_shading_rate() -> 1 of 32 [PURE];
    LoadFrontFace load_front_face() -> 1 [PURE];
    LoadFullyCovered load_fully_covered() -> 1 [PURE];
    LoadSamplePosFromId load_sample_pos_from_id(sample: 1) -> 2 [PURE];
    LoadLineWidth load_line_width() -> 1 of 32 [PURE, UNIFORM];
    LoadAaLineWidth load_aa_line_width() -> 1 of 32 [PURE, UNIFORM];
    LoadFlatMask load_flat_mask() -> 1 of 64 [PURE, UNIFORM];
    LoadBlendConstColorRFloat load_blend_const_color_r_float() -> 1 of 32 [PURE, UNIFORM];
    LoadBlendConstColorGFloat load_blend_const_color_g_float() -> 1 of 32 [PURE, UNIFORM];
    LoadBlendConstColorBFloat load_blend_const_color_b_float() -> 1 of 32 [PURE, UNIFORM];
    LoadBlendConstColorAFloat load_blend_const_color_a_float() -> 1 of 32 [PURE, UNIFORM];
    LoadBlendConstColorRgba8888Unorm load_blend_const_color_rgba8888_unorm() -> 1 of 32
        [PURE, UNIFORM];
    LoadBlendConstColorAaaa8888Unorm load_blend_const_color_aaaa8888_unorm() -> 1 of 32
        [PURE, UNIFORM];
    LoadBlendConstColorRgba load_blend_const_color_rgba() -> 4 of 32 [PURE, UNIFORM];

    // System values of rays.
    LoadRayLaunchId load_ray_launch_id() -> 3 of 32 [PURE];
    LoadRayWorldOrigin load_ray_world_origin() -> 3 of 32 [PURE];
    LoadRayWorldDirection load_ray_world_direction() -> 3 of 32 [PURE];
    LoadRayObjectOrigin load_ray_object_origin() -> 3 of 32 [PURE];
    LoadRayObjectDirection load_ray_object_direction() -> 3 of 32 [PURE];
    LoadRayLaunchSize load_ray_launch_size() -> 3 of 32 [PURE, UNIFORM];
    LoadRayTMin load_ray_t_min() -> 1 of 32 [PURE];
    LoadRayHitKind load_ray_hit_kind() -> 1 of 32 [PURE];
    LoadRayFlags load_ray_flags() -> 1 of 32 [PURE];
    LoadRayGeometryIndex load_ray_geometry_index() -> 1 of 32 [PURE];
    LoadRayInstanceCustomIndex load_ray_instance_custom_index() -> 1 of 32 [PURE];
    LoadCullMask load_cull_mask() -> 1 of 32 [PURE];
    /// Shrinks when an intersection is reported.
    LoadRayTMax load_ray_t_max() -> 1 of 32 [REMOVABLE];
    LoadRayObjectToWorld load_ray_object_to_world() -> 3 of 32 [PURE] {Column};
    LoadRayWorldToObject load_ray_world_to_object() -> 3 of 32 [PURE] {Column};
    LoadRayTriangleVertexPositions load_ray_triangle_vertex_positions() -> 3 of 32 [PURE] {Column};
    LoadShaderRecordPtr load_shader_record_ptr() -> 1 of 64 [PURE];

    // Conversions, clocks and debugging.
    ConvertAluTypes convert_alu_types(operand: vector) -> vector [PURE]
        {SrcType, DestType, RoundingMode, Saturate, FpMathCtrl: Recent};
    ShaderClock shader_clock() -> 2 of 32 [REMOVABLE] {MemoryScope};
    Nop nop() [REMOVABLE];
    DebugBreak debug_break();
    Use use(operand: any);
    BindgenReturn bindgen_return(operand: any);
    Printf printf(arguments: any, arguments_after_format: any = optional) -> 1 of 32 [VARYING]
        {FmtIdx: Recent} => Opaque(Modes::GLOBAL);
    PrintfAbort printf_abort() [KILLS] => Opaque(Modes::GLOBAL);
    LoadPrintfBufferAddress load_printf_buffer_address() -> 1 [PURE, UNIFORM];
    LoadPrintfBufferSize load_printf_buffer_size() -> 1 [PURE, UNIFORM];
    UnitTestOutput unit_test_output(operand: vector) {Base};
    UnitTestUniformInput unit_test_uniform_input() -> vector [UNIFORM] {Base};
    UnitTestDivergentInput unit_test_divergent_input() -> vector {Base};
    UnitTestAssertEq unit_test_assert_eq(left: vector, right: vector);

    // AMD: memory.
    LoadSmemAmd load_smem_amd(address: 1, offset: 1) -> vector [PURE]
        {AlignMul, AlignOffset, Access: Rare} => Load(CONSTANT);
    LoadGlobalAmd load_global_amd(address: 1, offset: 1) -> vector [REMOVABLE]
        {Base, Access, AlignMul, AlignOffset} => Load(GLOBAL);
    StoreGlobalAmd store_global_amd(value: vector, address: 1, offset: 1)
        {Base, Access, AlignMul, AlignOffset, WriteMask} => Store(GLOBAL);
    GlobalAtomicAmd global_atomic_amd(address: 1, value: 1, offset: 1) -> 1
        {Base, AtomicOp} => Atomic(GLOBAL);
    GlobalAtomicSwapAmd global_atomic_swap_amd(address: 1, compare: 1, value: 1, offset: 1) -> 1
        {Base, AtomicOp} => Atomic(GLOBAL);
    LoadBufferAmd load_buffer_amd(buffer: 4, offset: 1, scalar_offset: 1, element: 1) -> vector
        [REMOVABLE, VARYING]
        {Base, IsSwizzled: Former, SlcAmd: Former, MemoryModes, Access, AlignMul: Recent,
        AlignOffset: Recent, DestType: Recent} => Load(Indexed);
    LoadTypedBufferAmd load_typed_buffer_amd(buffer: 4, offset: 1, scalar_offset: 1, element: 1)
        -> vector [REMOVABLE, VARYING]
        {Base, MemoryModes, Access, Format, AlignMul, AlignOffset} => Load(Indexed);
    StoreBufferAmd store_buffer_amd(value: vector, buffer: 4, offset: 1, scalar_offset: 1,
        element: 1)
        {Base, WriteMask, IsSwizzled: Former, SlcAmd: Former, MemoryModes, Access,
        AlignMul: Recent, AlignOffset: Recent} => Store(Indexed);
    LoadShared2Amd load_shared2_amd(offset: 1) -> 2 [REMOVABLE]
        {Access: Recent, Offset0, Offset1, St64} => Load(SHARED);
    StoreShared2Amd store_shared2_amd(value: 2, offset: 1)
        {Access: Recent, Offset0, Offset1, St64} => Store(SHARED);
    SharedAppendAmd shared_append_amd() -> 1 of 32 [CONVERGENT, UNIFORM] {Base} => Atomic(SHARED);
    SharedConsumeAmd shared_consume_amd() -> 1 of 32 [CONVERGENT, UNIFORM] {Base} => Atomic(SHARED);
    GdsAtomicAddAmd gds_atomic_add_amd(value: 1, offset: 1, range: 1) -> 1 [VARYING] {Base};
    SsboDescriptorAmd ssbo_descriptor_amd(buffer: any) -> 4 of 32 [PURE] {Access};

    // AMD: lanes.
    QuadSwizzleAmd quad_swizzle_amd(operand: vector) -> vector [REMOVABLE, CONVERGENT]
        {SwizzleMask, FetchInactive: Recent};
    MaskedSwizzleAmd masked_swizzle_amd(operand: vector) -> vector [REMOVABLE, CONVERGENT]
        {SwizzleMask, FetchInactive: Recent};
    WriteInvocationAmd write_invocation_amd(operand: vector, replacement: vector, lane: 1)
        -> vector [REMOVABLE, CONVERGENT, VARYING];
    MbcntAmd mbcnt_amd(mask: 1, addend: 1) -> 1 of 32 [PURE, VARYING];
    BytePermuteAmd byte_permute_amd(high: 1, low: 1, selector: 1) -> 1 of 32 [PURE];
    LanePermute16Amd lane_permute_16_amd(operand: 1, low_lanes: 1, high_lanes: 1) -> 1
        [REMOVABLE, CONVERGENT, VARYING];
    Dpp16ShiftAmd dpp16_shift_amd(operand: vector) -> vector [REMOVABLE, CONVERGENT, VARYING]
        {Base};
    IsSubgroupInvocationLtAmd is_subgroup_invocation_lt_amd(count: 1) -> 1 of 1 [PURE, VARYING]
        {Base: Recent};
    OptimizationBarrierVgprAmd optimization_barrier_vgpr_amd(operand: vector) -> vector [REMOVABLE];
    OptimizationBarrierSgprAmd optimization_barrier_sgpr_amd(operand: vector) -> vector [REMOVABLE];
    StrictWqmCoordAmd strict_wqm_coord_amd(coordinates: vector) -> vector
        [REMOVABLE, CONVERGENT, VARYING] {Base};
    CmatMuladdAmd cmat_muladd_amd(a: any, b: any, c: vector) -> vector
        [REMOVABLE, CONVERGENT, VARYING]
        {Saturate, NegLoAmd: Recent, NegHiAmd: Recent, SrcBaseType: Recent, SrcBaseType2: Recent,
        CmatSigned: Former};

    // AMD: arguments.
    LoadScalarArgAmd load_scalar_arg_amd() -> vector [PURE, UNIFORM] {Base, ArgUpperBound};
    LoadTtmpRegisterAmd load_ttmp_register_amd() -> vector [PURE, UNIFORM] {Base, ArgUpperBound};
    LoadVectorArgAmd load_vector_arg_amd() -> vector [PURE] {Base, ArgUpperBound};
    StoreScalarArgAmd store_scalar_arg_amd(argument: vector) {Base};
    StoreVectorArgAmd store_vector_arg_amd(argument: vector) {Base};
    OverwriteVsArgumentsAmd overwrite_vs_arguments_amd(vertex: 1, instance: 1);
    OverwriteTesArgumentsAmd overwrite_tes_arguments_amd(u: 1, v: 1, relative_patch: 1, patch: 1);
    LoadUserDataAmd load_user_data_amd() -> vector [PURE, UNIFORM];
    LoadRingTessOffchipAmd load_ring_tess_offchip_amd() -> 4 of 32 [PURE, UNIFORM];
    LoadRingTessFactorsAmd load_ring_tess_factors_amd() -> 4 of 32 [PURE, UNIFORM];
    LoadRingEsgsAmd load_ring_esgs_amd() -> 4 of 32 [PURE, UNIFORM];
    LoadRingTaskDrawAmd load_ring_task_draw_amd() -> 4 of 32 [PURE, UNIFORM];
    LoadRingTaskPayloadAmd load_ring_task_payload_amd() -> 4 of 32 [PURE, UNIFORM];
    LoadRingMeshScratchAmd load_ring_mesh_scratch_amd() -> 4 of 32 [PURE, UNIFORM];
    LoadRingAttrAmd load_ring_attr_amd() -> 4 of 32 [PURE, UNIFORM];
    LoadRingGsvsAmd load_ring_gsvs_amd() -> 4 of 32 [PURE, UNIFORM] {StreamId: Recent};
    LoadRingTessOffchipOffsetAmd load_ring_tess_offchip_offset_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRingTessFactorsOffsetAmd load_ring_tess_factors_offset_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRingEs2gsOffsetAmd load_ring_es2gs_offset_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRingGs2vsOffsetAmd load_ring_gs2vs_offset_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRingMeshScratchOffsetAmd load_ring_mesh_scratch_offset_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRingAttrOffsetAmd load_ring_attr_offset_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadTaskRingEntryAmd load_task_ring_entry_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadProvokingVtxAmd load_provoking_vtx_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadProvokingVtxInPrimAmd load_provoking_vtx_in_prim_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRasterizationPrimitiveAmd load_rasterization_primitive_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRasterizationSamplesAmd load_rasterization_samples_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadNumVerticesPerPrimitiveAmd load_num_vertices_per_primitive_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadTcsNumPatchesAmd load_tcs_num_patches_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadTcsPrimitiveModeAmd load_tcs_primitive_mode_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadLshsVertexStrideAmd load_lshs_vertex_stride_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadEsgsVertexStrideAmd load_esgs_vertex_stride_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadHsOutPatchDataOffsetAmd load_hs_out_patch_data_offset_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadWorkgroupNumInputVerticesAmd load_workgroup_num_input_vertices_amd() -> 1 of 32
        [PURE, UNIFORM];
    LoadWorkgroupNumInputPrimitivesAmd load_workgroup_num_input_primitives_amd() -> 1 of 32
        [PURE, UNIFORM];
    LoadMergedWaveInfoAmd load_merged_wave_info_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadGsWaveIdAmd load_gs_wave_id_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadOrderedIdAmd load_ordered_id_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadStreamoutConfigAmd load_streamout_config_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadStreamoutWriteIndexAmd load_streamout_write_index_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadLdsNggScratchBaseAmd load_lds_ngg_scratch_base_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadLdsNggGsOutVertexBaseAmd load_lds_ngg_gs_out_vertex_base_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadForceVrsRatesAmd load_force_vrs_rates_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadAlphaReferenceAmd load_alpha_reference_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadTessRelPatchIdAmd load_tess_rel_patch_id_amd() -> 1 of 32 [PURE];
    LoadPackedPassthroughPrimitiveAmd load_packed_passthrough_primitive_amd() -> 1 of 32 [PURE];
    LoadInitialEdgeflagsAmd load_initial_edgeflags_amd() -> 1 of 32 [PURE];
    LoadGsVertexOffsetAmd load_gs_vertex_offset_amd() -> 1 of 32 [PURE] {Base};
    LoadStreamoutOffsetAmd load_streamout_offset_amd() -> 1 of 32 [PURE, UNIFORM] {Base};
    LoadStreamoutBufferAmd load_streamout_buffer_amd() -> 4 of 32 [PURE, UNIFORM] {Base};
    LoadXfbStateAddressGfx12Amd load_xfb_state_address_gfx12_amd() -> 1 of 64 [PURE, UNIFORM];
    LoadTcsTessLevelsToTesAmd load_tcs_tess_levels_to_tes_amd() -> 1 of 1 [PURE, UNIFORM];
    LoadPipelineStatQueryEnabledAmd load_pipeline_stat_query_enabled_amd() -> 1 of 1
        [PURE, UNIFORM];
    LoadPrimGenQueryEnabledAmd load_prim_gen_query_enabled_amd() -> 1 of 1 [PURE, UNIFORM];
    LoadPrimXfbQueryEnabledAmd load_prim_xfb_query_enabled_amd() -> 1 of 1 [PURE, UNIFORM];
    LoadClampVertexColorAmd load_clamp_vertex_color_amd() -> 1 of 1 [PURE, UNIFORM];
    LoadBarycentricOptimizeAmd load_barycentric_optimize_amd() -> 1 of 1 [PURE, UNIFORM];
    LoadCullFrontFaceEnabledAmd load_cull_front_face_enabled_amd() -> 1 of 1 [REMOVABLE, UNIFORM];
    LoadCullBackFaceEnabledAmd load_cull_back_face_enabled_amd() -> 1 of 1 [REMOVABLE, UNIFORM];
    LoadCullCcwAmd load_cull_ccw_amd() -> 1 of 1 [REMOVABLE, UNIFORM];
    LoadCullAnyEnabledAmd load_cull_any_enabled_amd() -> 1 of 1 [REMOVABLE, UNIFORM];
    LoadCullSmallPrimitivesEnabledAmd load_cull_small_primitives_enabled_amd() -> 1 of 1
        [REMOVABLE, UNIFORM];
    LoadCullSmallTrianglesEnabledAmd load_cull_small_triangles_enabled_amd() -> 1 of 1
        [REMOVABLE, UNIFORM];
    LoadCullSmallLinesEnabledAmd load_cull_small_lines_enabled_amd() -> 1 of 1 [REMOVABLE, UNIFORM];
    LoadCullSmallPrimPrecisionAmd load_cull_small_prim_precision_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadCullSmallTrianglePrecisionAmd load_cull_small_triangle_precision_amd() -> 1 of 32
        [PURE, UNIFORM];
    LoadCullSmallLinePrecisionAmd load_cull_small_line_precision_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadCullTriangleViewportXyScaleAndOffsetAmd
        load_cull_triangle_viewport_xy_scale_and_offset_amd() -> 4 of 32 [PURE, UNIFORM];
    LoadCullLineViewportXyScaleAndOffsetAmd load_cull_line_viewport_xy_scale_and_offset_amd()
        -> 4 of 32 [PURE, UNIFORM];
    LoadClipHalfLineWidthAmd load_clip_half_line_width_amd() -> 2 of 32 [PURE, UNIFORM];
    LoadColor0Amd load_color0_amd() -> 4 [PURE];
    LoadColor1Amd load_color1_amd() -> 4 [PURE];
    LoadSamplePositionsAmd load_sample_positions_amd(sample: 1, samples: 1 = optional) -> 2 [PURE];
    LoadPolygonStippleBufferAmd load_polygon_stipple_buffer_amd() -> 4 of 32 [PURE, UNIFORM];
    LoadDebugLogDescAmd load_debug_log_desc_amd() -> 4 of 32 [PURE, UNIFORM];
    LoadFbfetchImageDescAmd load_fbfetch_image_desc_amd() -> 8 of 32 [PURE, UNIFORM];
    LoadFbfetchImageFmaskDescAmd load_fbfetch_image_fmask_desc_amd() -> 8 of 32 [PURE, UNIFORM];

    // AMD: exports, messages and counters.
    ExportAmd export_amd(channels: vector)
        {Base: Former, WriteMask: Former, Target: Recent, EnabledChannels: Recent, Flags};
    ExportRowAmd export_row_amd(channels: vector, row: 1)
        {Base: Former, WriteMask: Former, Target: Recent, EnabledChannels: Recent, Flags};
    ExportDualSrcBlendAmd export_dual_src_blend_amd(first: vector, second: vector)
        {WriteMask: Former, EnabledChannels: Recent};
    ExportVertexAmd export_vertex_amd() => Opaque(Modes::SHADER_OUT);
    ExportPrimitiveAmd export_primitive_amd(primitive: 1) => Opaque(Modes::SHADER_OUT);
    AllocVerticesAndPrimitivesAmd alloc_vertices_and_primitives_amd(vertices: 1, primitives: 1);
    SendmsgAmd sendmsg_amd(argument: 1) {Base} => Opaque(Modes::SHADER_OUT);
    SleepAmd sleep_amd() {Base};
    NopAmd nop_amd() {Base};
    OrderedXfbCounterAddAmd ordered_xfb_counter_add_amd(order: 1, counts: vector) -> vector
        [VARYING] {WriteMask};
    OrderedXfbCounterAddGfx11Amd ordered_xfb_counter_add_gfx11_amd(order: 1, counts: vector)
        -> vector [VARYING] {WriteMask};
    XfbCounterSubGfx11Amd xfb_counter_sub_gfx11_amd(counts: vector) {WriteMask};
    OrderedAddLoopGfx12Amd ordered_add_loop_gfx12_amd(address: 1, offset: 1, order: 1, value: 1)
        -> 1 of 32 [VARYING] => Opaque(Modes::GLOBAL);
    AtomicAddGsEmitPrimCountAmd atomic_add_gs_emit_prim_count_amd(count: 1);
    AtomicAddShaderInvocationCountAmd atomic_add_shader_invocation_count_amd(count: 1);
    AtomicAddGenPrimCountAmd atomic_add_gen_prim_count_amd(count: 1) {StreamId};
    AtomicAddXfbPrimCountAmd atomic_add_xfb_prim_count_amd(count: 1) {StreamId};

    // AMD: ray tracing.
    Bvh64IntersectRayAmd bvh64_intersect_ray_amd(descriptor: 4, node: 2, t_max: 1, origin: 3,
        direction: 3, inverse_direction: 3) -> 4 [PURE, VARYING];
    Bvh8IntersectRayAmd bvh8_intersect_ray_amd(descriptor: 4, base: 2, cull_mask: 1, t_max: 1,
        origin: 3, direction: 3, node: 1) -> 16 [PURE, VARYING];
    BvhStackRtnAmd bvh_stack_rtn_amd(stack: 1, last_node: 1, nodes: any) -> 2 [VARYING]
        {StackSize} => Opaque(Modes::SHARED);
    LoadSbtBaseAmd load_sbt_base_amd() -> 1 of 64 [PURE, UNIFORM];
    LoadRayLaunchSizeAddrAmd load_ray_launch_size_addr_amd() -> 1 of 64 [PURE, UNIFORM];
    LoadAccelStructAmd load_accel_struct_amd() -> 1 of 64 [PURE];
    LoadCallReturnAddressAmd load_call_return_address_amd() -> 1 of 64 [PURE];
    LoadResumeShaderAddressAmd load_resume_shader_address_amd() -> 1 of 64 [PURE, UNIFORM]
        {CallIdx};
    LoadRtDescriptorsAmd load_rt_descriptors_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRtDynamicDescriptorsAmd load_rt_dynamic_descriptors_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRtPushConstantsAmd load_rt_push_constants_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRtHeapResourceAmd load_rt_heap_resource_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRtHeapSamplerAmd load_rt_heap_sampler_amd() -> 1 of 32 [PURE, UNIFORM];
    LoadRtDynamicCallableStackBaseAmd load_rt_dynamic_callable_stack_base_amd() -> 1 of 32
        [PURE, UNIFORM];
    LoadRtArgScratchOffsetAmd load_rt_arg_scratch_offset_amd() -> 1 of 32 [PURE];
    LoadSbtOffsetAmd load_sbt_offset_amd() -> 1 of 32 [PURE];
    LoadSbtStrideAmd load_sbt_stride_amd() -> 1 of 32 [PURE];
    LoadCullMaskAndFlagsAmd load_cull_mask_and_flags_amd() -> 1 of 32 [PURE];
    LoadIntersectionOpaqueAmd load_intersection_opaque_amd() -> 1 of 1 [PURE];
    LoadHitAttribAmd load_hit_attrib_amd() -> 1 of 32 {Base} => Opaque(Modes::RAY_HIT_ATTRIB);
    StoreHitAttribAmd store_hit_attrib_amd(word: 1) {Base} => Opaque(Modes::RAY_HIT_ATTRIB);
    LoadIncomingRayPayloadAmd load_incoming_ray_payload_amd() -> 1 of 32
        {Base} => Opaque(Modes::SHADER_CALL_DATA);
    LoadOutgoingRayPayloadAmd load_outgoing_ray_payload_amd() -> 1 of 32
        {Base} => Opaque(Modes::SHADER_CALL_DATA);
    StoreIncomingRayPayloadAmd store_incoming_ray_payload_amd(word: 1)
        {Base} => Opaque(Modes::SHADER_CALL_DATA);
    StoreOutgoingRayPayloadAmd store_outgoing_ray_payload_amd(word: 1)
        {Base} => Opaque(Modes::SHADER_CALL_DATA);
    LoadRayPayloadPtrAmd load_ray_payload_ptr_amd() -> 1 {Base};
    ExecuteClosestHitAmd execute_closest_hit_amd(record: 1, distance: 1, primitive: 1, instance: 1,
        geometry: 1, hit_kind: 1, primitive_address: 1 = optional) => Opaque(Modes::all());
    ExecuteMissAmd execute_miss_amd(t_max: 1) => Opaque(Modes::all());
    RtReturnAmd rt_return_amd() [KILLS] => Opaque(Modes::all());
    StoreParamAmd store_param_amd(argument: any) {ParamIdx};
    LoadReturnParamAmd load_return_param_amd() -> vector {CallIdx, ParamIdx};
    SetNextCallPcAmd set_next_call_pc_amd(uniform: 1, divergent: 1);
}
