//! A barrier, before it becomes waits, cache invalidations and `s_barrier`.

use std::fmt;

use crate::ops::Scope;

bitflags::bitflags! {
    /// Kinds of memory, as the hardware tells them apart.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Storage: u8 {
        const BUFFER = 1 << 0;
        const IMAGE = 1 << 1;
        /// LDS.
        const SHARED = 1 << 2;
        /// Outputs that go through memory.
        const OUTPUT = 1 << 3;
        const TASK_PAYLOAD = 1 << 4;
    }
}

/// `p_barrier`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Barrier {
    pub storage: Storage,
    /// Whether it acquires and releases. It never does only one.
    pub orders_memory: bool,
    pub scope: Scope,
    pub execution_scope: Scope,
}

impl Barrier {
    /// The storage that other waves must see in order.
    pub fn fenced(self) -> Storage {
        let is_wide = self.orders_memory && self.scope >= Scope::Workgroup;
        if is_wide { self.storage } else { Storage::empty() }
    }
}

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::None | Scope::Invocation | Scope::ShaderCall => "invocation",
        Scope::Subgroup => "subgroup",
        Scope::Workgroup => "workgroup",
        Scope::QueueFamily => "queuefamily",
        Scope::Device => "device",
    }
}

impl fmt::Display for Barrier {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names = self.storage.iter_names().map(|(name, _)| name.to_ascii_lowercase());
        let storage = names.collect::<Vec<_>>().join(",");
        write!(
            out,
            "p_barrier storage:{} semantics:{} scope:{} exec_scope:{}",
            if storage.is_empty() { "none" } else { &storage },
            if self.orders_memory { "acquire,release" } else { "none" },
            scope_name(self.scope),
            scope_name(self.execution_scope),
        )
    }
}
