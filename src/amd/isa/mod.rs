//! Facts about GCN and RDNA that the compiler and the emulator share, and their assembly text.

mod argument;
mod constant;
mod digits;
mod header;
mod immediates;
mod instruction;
mod legality;
mod linkage;
mod modifiers;
mod opcode;
mod parse;
mod print;
mod register;
mod target;

pub use argument::{Argument, Ring, Weights};
pub use constant::Constant;
pub use header::{
    Binding, DescriptorKind, FloatMode, HardwareStage, Header, MAX_SCRATCH_BYTES, Usage, View,
};
pub use immediates::{Dependencies, HardwareRegister, Message, WaitCounts};
pub use instruction::{Instruction, Operand, Program, Statement, Value};
pub use linkage::{Fact, Home, Linkage, TessMode, Varying, VaryingFlags};
pub use modifiers::{
    Dimension, Dpp, DppControl, ExportTarget, Form, Modifiers, Options, OutputScale, Sdwa, Select,
    Unused,
};
pub use opcode::{
    AtomicOp, Class, Condition, Encoding, Flags, Opcode, OpcodeInfo, Operation, Part, Sampling,
    Slot, Transfer, Type, op,
};
pub use parse::{has_header, parse};
pub use register::{Register, Registers};
pub use target::{Machine, Target, TargetInfo, WaveSize};
