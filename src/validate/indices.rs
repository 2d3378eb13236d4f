//! The indices of intrinsics, with barriers' scopes.

use super::{Checked, Checker, require};
use crate::diag::plural;
use crate::ir::Inst;
use crate::ops::{IndexKind, IntrinsicOp, Presence, Scope, Stage, idx};

impl Checker<'_> {
    pub(super) fn check_indices(&self, inst: Inst, op: IntrinsicOp) -> Checked {
        let (indices, name) = (self.func.indices(inst), op.name());
        let mut seen = 0_u128;
        const { assert!(IndexKind::ALL.len() <= u128::BITS as usize) };
        for kind in indices.iter().map(|index| index.kind) {
            let is_new = seen >> kind as u8 & 1 == 0 || kind == IndexKind::Unknown;
            require!(self, inst, is_new, "`{kind}` is given twice");
            seen |= 1 << kind as u8;
            self.check_index(inst, op, kind)?;
        }
        for &(kind, presence) in op.info().indices {
            let is_needed = presence == Presence::Always && kind.is_required();
            require!(
                self,
                inst,
                !is_needed || seen >> kind as u8 & 1 != 0,
                "`{name}` needs `{kind}=`"
            );
        }
        Ok(())
    }

    fn check_index(&self, inst: Inst, op: IntrinsicOp, kind: IndexKind) -> Checked {
        let func = self.func;
        match kind {
            IndexKind::WriteMask if let Some(position) = op.info().value_src => {
                let value = func.src(inst, position);
                if func.write_mask(inst) & !func.shape(value).mask() != 0 {
                    let count = plural(func.components(value).into(), "component");
                    let message = format!("the write mask goes past the value's {count}");
                    return Err(self.source_error(inst, value, message));
                }
            }
            IndexKind::AlignMul => {
                let offset = func.index(inst, idx::ALIGN_OFFSET);
                self.check_alignment(inst, func.index(inst, idx::ALIGN_MUL), offset)?;
            }
            IndexKind::Component => {
                let component = func.index(inst, idx::COMPONENT);
                require!(self, inst, component < 4, "`component` is at most 3, not {component}");
            }
            IndexKind::StreamId => {
                let stream = func.index(inst, idx::STREAM_ID);
                require!(self, inst, stream < 4, "`stream_id` is at most 3, not {stream}");
            }
            IndexKind::OffsetShift => {
                let shift = func.index(inst, idx::OFFSET_SHIFT);
                require!(self, inst, shift < 32, "`offset_shift` is at most 31, not {shift}");
            }
            IndexKind::ClusterSize => {
                let size = func.index(inst, idx::CLUSTER_SIZE);
                let is_valid = size == 0 || size.is_power_of_two();
                require!(self, inst, is_valid, "`cluster_size` must be a power of two, not {size}");
            }
            IndexKind::ReductionOp => {
                let combine = func.index(inst, idx::REDUCTION_OP);
                let info = combine.info();
                let is_closed = info.inputs.len() == 2
                    && info.inputs.iter().all(|input| input.ty == info.output && input.size == 0);
                require!(self, inst, is_closed && info.commutative, "`{combine}` is no reduction");
                let bits = func.bits(inst);
                let fits = info.output.base.has_width(bits)
                    && info.output.bits_or(bits) == bits
                    && func.srcs(inst).first().is_none_or(|src| func.bits(src.value) == bits);
                require!(self, inst, fits, "`{combine}` cannot reduce this source to {bits} bits");
            }
            IndexKind::ExecutionScope => self.check_execution_scope(inst)?,
            _ => {}
        }
        Ok(())
    }

    /// A multiple of 0 stands for an alignment that is not known.
    pub(super) fn check_alignment(&self, inst: Inst, multiple: u32, offset: u32) -> Checked {
        let is_valid = multiple == 0 || multiple.is_power_of_two();
        require!(self, inst, is_valid, "`align_mul` must be a power of two, not {multiple}");
        let is_below = offset < multiple.max(1);
        require!(
            self,
            inst,
            is_below,
            "`align_offset={offset}` must be below `align_mul={multiple}`"
        );
        Ok(())
    }

    fn check_execution_scope(&self, inst: Inst) -> Checked {
        match self.func.index(inst, idx::EXECUTION_SCOPE) {
            _ if self.globals.stage == Stage::Kernel => Ok(()),
            scope @ (Scope::ShaderCall | Scope::QueueFamily | Scope::Device) => Err(self
                .error(inst, format!("invocations cannot wait for each other at `{scope}` scope"))
                .help(format!(
                    "use `execution_scope=WORKGROUP`; `memory_scope={scope}` orders memory that widely"
                ))),
            _ => Ok(()),
        }
    }
}
