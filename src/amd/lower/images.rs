//! Gives textures and images handles like those of buffers, and leaves only operations that one
//! instruction can do: on 32-bit values, with no projector and at most one offset.

use smallvec::SmallVec;

use super::DescriptorLayout;
use crate::amd::isa::{Binding, DescriptorKind, Dimension, Usage, View};
use crate::diag::Diagnostic;
use crate::ir::{
    ArrayIndex, Builder, Function, Globals, Inst, InstKind, Jump, Shape, Src, Tex, TexFlags, Value,
};
use crate::ops::{AluOp, AluType, BaseType, Dim, IntrinsicOp, Stage, TexOp, TexSrc, idx};

/// The bit of `backend_flags` that says that a texture is an array.
pub const IS_ARRAY: u32 = 1;

type Lowered<T = ()> = Result<T, Diagnostic>;

/// The descriptor that a deref names, and the shape of what it describes.
#[derive(Clone, Copy)]
struct Resource {
    deref: Value,
    binding: Binding,
    dim: Dim,
    is_array: bool,
}

/// The shape that hardware is told of.
pub fn dimension(dim: Dim, is_array: bool) -> Dimension {
    let [single, array] = match dim {
        Dim::D1 | Dim::Buffer => [Dimension::D1, Dimension::D1Array],
        Dim::D3 => [Dimension::D3; 2],
        Dim::Cube => [Dimension::Cube; 2],
        Dim::D2 | Dim::Rect | Dim::External => [Dimension::D2, Dimension::D2Array],
        Dim::Multisample => [Dimension::D2Multisample, Dimension::D2MultisampleArray],
        Dim::Subpass => [Dimension::D2Array; 2],
        Dim::SubpassMultisample => [Dimension::D2MultisampleArray; 2],
    };
    if is_array { array } else { single }
}

fn refuse<T>(func: &Function, inst: Inst, what: &str) -> Lowered<T> {
    Err(Diagnostic::error(format!("{what} cannot be compiled")).at(func.span(inst)))
}

/// The operation on a handle that does what `op` does on a deref.
fn on_handle(op: IntrinsicOp) -> Option<IntrinsicOp> {
    use IntrinsicOp::*;
    Some(match op {
        ImageDerefLoad => BindlessImageLoad,
        ImageDerefStore => BindlessImageStore,
        ImageDerefAtomic => BindlessImageAtomic,
        ImageDerefAtomicSwap => BindlessImageAtomicSwap,
        ImageDerefSize => BindlessImageSize,
        ImageDerefLevels => BindlessImageLevels,
        ImageDerefSamples => BindlessImageSamples,
        _ => return None,
    })
}

impl Resource {
    /// Text gives a texture's shape only in the name of its type.
    fn new(func: &Function, globals: &Globals, user: Inst, deref: Option<Value>) -> Lowered<Self> {
        let is_element = |&step: &Inst| func.array_index(step).is_some();
        let found = deref
            .and_then(|deref| Some((deref, func.as_deref(deref)?, func.deref_variable(deref)?)));
        let Some((deref, end, var)) =
            found.filter(|it| func.deref_path(it.0)[1..].iter().all(is_element))
        else {
            return refuse(func, user, "a texture or image that is not a variable with a binding");
        };
        let (variable, name) = (&globals.variables[var], globals.types.base_name(end.ty));
        let (dim, is_array) = match func.as_tex(user) {
            Some(tex) => {
                (tex.dim.or(Dim::of_type_name(&name)).unwrap_or(Dim::D2), name.contains("Array"))
            }
            None => (func.index(user, idx::IMAGE_DIM), func.index(user, idx::IMAGE_ARRAY)),
        };
        let usage = match name.as_bytes() {
            _ if func.as_tex(user).is_none() => Usage::Storage,
            [b'i' | b'u', ..] => Usage::Integer,
            _ => Usage::Float,
        };
        let kind = match &*name {
            "sampler" | "samplerShadow" => DescriptorKind::Sampler,
            _ if dim == Dim::Buffer => DescriptorKind::TexelBuffer,
            _ if name.contains("sampler") => DescriptorKind::CombinedImageSampler,
            _ => DescriptorKind::Image,
        };
        let binding = Binding {
            set: variable.descriptor_set.unwrap_or(0),
            binding: variable.binding,
            kind,
            count: DescriptorLayout::length_of(globals, variable.ty),
            offset: 0,
            view: (kind != DescriptorKind::Sampler)
                .then(|| View { dimension: dimension(dim, is_array), usage }),
        };
        Ok(Self { deref, binding, dim, is_array })
    }

    /// The set, and the offset there of the descriptor, or of the sampler in it.
    fn handle(
        self,
        b: &mut Builder,
        globals: &Globals,
        layout: &DescriptorLayout,
        of_sampler: bool,
    ) -> Value {
        let Binding { set, kind, .. } = self.binding;
        let is_second = of_sampler && kind == DescriptorKind::CombinedImageSampler;
        let start = layout.offset_of(self.binding)
            + if is_second { DescriptorKind::Image.bytes() } else { 0 };
        let mut offset = b.word(start);
        for &step in &b.func.deref_path(self.deref)[1..] {
            let inner =
                b.func.as_deref(step).map_or(1, |it| DescriptorLayout::length_of(globals, it.ty));
            let index = match b.func.array_index(step) {
                Some(ArrayIndex::Value(index)) => b.resize(index, BaseType::Uint, 32),
                Some(ArrayIndex::Constant(index)) => b.int(32, index),
                None => continue,
            };
            let distance = b.imul_imm(index, u64::from(inner) * u64::from(kind.bytes()));
            offset = b.iadd(offset, distance);
        }
        let set = b.word(set);
        b.vec2(set, offset)
    }
}

/// The texture or image of an instruction, and its sampler.
fn resources(func: &Function, globals: &Globals, inst: Inst) -> Lowered<SmallVec<[Resource; 2]>> {
    let derefs: SmallVec<[Option<Value>; 2]> = match (func.kind(inst), func.as_tex(inst)) {
        (_, Some(tex)) => {
            let texture = func.tex_src(inst, TexSrc::TextureDeref);
            let sampler = func.tex_src(inst, TexSrc::SamplerDeref).or(texture);
            let samples = matches!(
                tex.op,
                TexOp::Tex | TexOp::Txb | TexOp::Txl | TexOp::Txd | TexOp::Tg4 | TexOp::Lod
            );
            [texture].into_iter().chain(samples.then_some(sampler)).collect()
        }
        (InstKind::Intrinsic(op), _) => {
            if on_handle(op).is_none() {
                return refuse(func, inst, &format!("`{}`", op.name()));
            }
            [Some(func.src(inst, 0))].into_iter().collect()
        }
        _ => SmallVec::new(),
    };
    derefs.into_iter().map(|deref| Resource::new(func, globals, inst, deref)).collect()
}

pub(super) fn may_use_images(func: &Function, inst: Inst) -> bool {
    match func.kind(inst) {
        InstKind::Intrinsic(op) => op.info().src_named("image").is_some(),
        kind => kind == InstKind::Tex,
    }
}

impl DescriptorLayout {
    /// Adds the texture, sampler or image that `inst` uses.
    pub(super) fn add_images(&mut self, func: &Function, globals: &Globals, inst: Inst) -> Lowered {
        for resource in resources(func, globals, inst)? {
            self.add(resource.binding, func.span(inst));
        }
        Ok(())
    }
}

pub(super) fn lower(func: &mut Function, globals: &Globals, layout: &DescriptorLayout) -> Lowered {
    for inst in func.all_insts().filter(|&inst| may_use_images(func, inst)).collect::<Vec<_>>() {
        let used = resources(func, globals, inst)?;
        let Some(&first) = used.first() else { continue };
        let b = &mut func.builder_for(inst);
        let handle = |(at, it): (usize, &Resource)| it.handle(b, globals, layout, at == 1);
        let handles: SmallVec<[Value; 2]> = used.iter().enumerate().map(handle).collect();
        let result = match b.func.as_tex(inst) {
            Some(&tex) => {
                check_texture(b.func, globals, inst, &used)?;
                let tex = Tex { dim: Some(first.dim), backend_flags: first.is_array.into(), ..tex };
                texture(b, inst, tex, &handles, globals.stage)
            }
            None => image(b, globals, inst, first, handles[0])?,
        };
        func.replace(inst, result);
    }
    Ok(())
}

fn check_texture(func: &Function, globals: &Globals, inst: Inst, used: &[Resource]) -> Lowered {
    let (Some(tex), texture) = (func.as_tex(inst), used[0]) else { return Ok(()) };
    let has_layer = texture.is_array && tex.op != TexOp::Lod;
    let given = func.tex_src(inst, TexSrc::Coord).map(|it| func.components(it));
    let has_no_sampler = |it: &Resource| {
        !matches!(it.binding.kind, DescriptorKind::Sampler | DescriptorKind::CombinedImageSampler)
    };
    let has_derivatives = globals.stage == Stage::Compute
        && globals.header.number("derivative_group").is_some_and(|it| it > 0);
    let what = match () {
        _ if tex.flags.contains(TexFlags::SPARSE) => "a sparse texture operation",
        _ if func.bits(inst) == 64 => "a texture of 64-bit values",
        _ if tex.op == TexOp::Txd && texture.dim == Dim::Cube => "sampling a cube with gradients",
        _ if has_derivatives && tex.op.has_implicit_derivatives() => {
            "a derivative in a compute shader"
        }
        _ if used.get(1).is_some_and(has_no_sampler) => "sampling without a sampler",
        _ if texture.binding.view.is_none() => "a sampler without a texture",
        _ if given.is_some_and(|count| count < texture.dim.coordinates() + u8::from(has_layer)) => {
            "a texture operation with too few coordinates"
        }
        _ => return Ok(()),
    };
    refuse(func, inst, what)
}

type Sources = SmallVec<[(TexSrc, Value); 8]>;

fn texture(b: &mut Builder, inst: Inst, mut tex: Tex, handles: &[Value], stage: Stage) -> Value {
    let mut sources = plain_sources(b, inst, &tex);
    sources.extend(
        [TexSrc::TextureHandle, TexSrc::SamplerHandle].into_iter().zip(handles.iter().copied()),
    );
    let (shape, base) = (b.func.shape(inst), tex.dest_type.map_or(BaseType::Float, |ty| ty.base));
    (tex.dest_type, tex.texture_index, tex.sampler_index) =
        (Some(AluType::new(base, 32)), None, None);
    let varies =
        tex.flags.intersects(TexFlags::TEXTURE_NON_UNIFORM | TexFlags::SAMPLER_NON_UNIFORM);
    let needs_quads = varies && stage == Stage::Fragment && tex.op.has_implicit_derivatives();
    let wide = Shape { bits: 32, ..shape };
    let result = match tex.gather_offsets.take() {
        // Each offset picks the last texel of a gather of its own.
        Some(offsets) => {
            let texels = offsets.map(|offset| {
                let offset = b.constant(32, &offset.map(|it| u64::from(it as u32)));
                let sources = [&sources[..], &[(TexSrc::Offset, offset)]].concat();
                let gather = b.func.create_tex(tex, Shape::new(32, 4), &sources);
                b.insert(gather).component(3)
            });
            b.vec(&texels)
        }
        None if needs_quads => sample_in_turn(b, tex, wide, sources),
        None => {
            let new = b.func.create_tex(tex, wide, &sources);
            b.insert(new)
        }
    };
    b.resize(result, base, shape.bits)
}

/// The sources other than descriptors: in 32 bits, and divided by any projector.
fn plain_sources(b: &mut Builder, inst: Inst, tex: &Tex) -> Sources {
    let mut sources: Sources = b.func.tex_srcs(inst).collect();
    sources.retain(|it| !matches!(it.0, TexSrc::TextureDeref | TexSrc::SamplerDeref));
    for (role, value) in &mut sources {
        *value = b.resize(*value, role.base_type(tex.op), 32);
    }
    let Some(at) = sources.iter().position(|it| it.0 == TexSrc::Projector) else { return sources };
    let (divisor, axes) = (sources.remove(at).1, tex.dim.unwrap_or(Dim::D2).coordinates());
    for (_, value) in
        sources.iter_mut().filter(|it| matches!(it.0, TexSrc::Coord | TexSrc::Comparator))
    {
        let (whole, count) = (*value, b.func.components(*value));
        let divide = |at| {
            if at < axes {
                b.fdiv(whole.component(at), divisor).into()
            } else {
                whole.component(at)
            }
        };
        let parts: SmallVec<[Src; 4]> = (0..count).map(divide).collect();
        *value = b.vec(&parts);
    }
    sources
}

/// Samples with each lane's descriptors in turn. All lanes take part every time, because their
/// neighbours' derivatives need them.
fn sample_in_turn(b: &mut Builder, tex: Tex, shape: Shape, mut sources: Sources) -> Value {
    let (nothing, all, before) = (b.undef(shape), b.boolean(true), b.cursor.block);
    let mut result = nothing;
    b.repeat(|b, _| {
        let header = b.cursor.block;
        let [waiting, so_far] = [Shape::BOOL, shape].map(|shape| b.func.create_phi(header, shape));
        let lanes = b.intrinsic(IntrinsicOp::Ballot, Shape::new(32, 4), &[waiting], &[]);
        let leader = b.intrinsic(IntrinsicOp::BallotFindLsb, Shape::WORD, &[lanes], &[]);
        let mut is_served = waiting;
        for (_, handle) in sources
            .iter_mut()
            .filter(|it| matches!(it.0, TexSrc::TextureHandle | TexSrc::SamplerHandle))
        {
            let own = b.channel(*handle, 1);
            let leaders =
                b.intrinsic(IntrinsicOp::ReadInvocation, Shape::WORD, &[own, leader], &[]);
            let agrees = b.ieq(own, leaders);
            (is_served, *handle) =
                (b.iand(is_served, agrees), b.vec2(handle.component(0), leaders));
        }
        let sampled = b.func.create_tex(tex, shape, &sources);
        b.insert(sampled);
        result = b.bcsel(is_served, sampled, so_far);
        let left = b.ixor(waiting, is_served);
        let is_more = b.intrinsic(IntrinsicOp::VoteAny, Shape::BOOL, &[left], &[]);
        b.branch(is_more, |_| {}, |b| b.jump(Jump::Break));
        for (phi, first, next) in [(waiting, all, left), (so_far, nothing, result)] {
            b.func.add_phi_src(phi, before, first);
            b.func.add_phi_src(phi, b.cursor.block, next);
        }
    });
    result
}

fn image(
    b: &mut Builder,
    globals: &Globals,
    inst: Inst,
    resource: Resource,
    handle: Value,
) -> Lowered<Value> {
    let Some(op) = b.func.as_intrinsic(inst).and_then(on_handle) else { return Ok(inst) };
    let (shape, stored) = (b.func.shape(inst), b.func.stored_value(inst));
    if b.func.bits(stored.unwrap_or(inst)) == 64 {
        return refuse(b.func, inst, "an image of 64-bit values");
    }
    let ty = b.func.index(inst, idx::DEST_TYPE).or(b.func.index(inst, idx::SRC_TYPE));
    let base = ty.map_or(BaseType::Uint, |ty| ty.base);
    let mut sources: SmallVec<[Value; 5]> = b.func.srcs(inst).iter().map(|src| src.value).collect();
    sources[0] = handle;
    for (at, source) in sources.iter_mut().enumerate().skip(1) {
        let is_data = op == IntrinsicOp::BindlessImageStore && op.info().value_src == Some(at);
        *source = b.resize(*source, if is_data { base } else { BaseType::Int }, 32);
        if is_data {
            let kept = b.func.components(*source).min(globals.image_channels(
                b.func,
                inst,
                b.func.deref_variable(resource.deref),
            ));
            *source = b.vec(&(0..kept).map(|at| source.component(at)).collect::<Vec<_>>());
        }
    }
    if op == IntrinsicOp::BindlessImageLoad
        && matches!(resource.dim, Dim::Subpass | Dim::SubpassMultisample)
    {
        sources[1] = attachment_position(b, sources[1]);
    }
    let wide = if shape == Shape::NONE { shape } else { Shape { bits: 32, ..shape } };
    let indices = b.func.indices(inst).to_vec();
    let new = b.intrinsic(op, wide, &sources, &indices);
    Ok(if shape == wide { new } else { b.resize(new, base, shape.bits) })
}

/// An input attachment's coordinates count from the fragment's own pixel and layer.
fn attachment_position(b: &mut Builder, offset: Value) -> Value {
    let (position, layer) = (
        b.load(IntrinsicOp::LoadFragCoord, Shape::new(32, 4)),
        b.load(IntrinsicOp::LoadLayerId, Shape::WORD),
    );
    let [x, y] = [0, 1].map(|axis| {
        let pixel = b.alu(AluOp::F2i32, &[position.component(axis)]);
        b.iadd(pixel, offset.component(axis.min(b.func.components(offset) - 1)))
    });
    b.vec3(x, y, layer)
}
