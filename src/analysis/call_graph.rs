//! Which functions call which.

use cranelift_entity::SecondaryMap;

use crate::ir::{FuncId, Functions, Inst, InstKind};

/// A call to a function that has a body.
#[derive(Clone, Copy, Debug)]
pub struct CallSite {
    pub caller: FuncId,
    pub inst: Inst,
    pub callee: FuncId,
}

/// The calls between the functions that have a body.
pub struct CallGraph {
    calls: SecondaryMap<FuncId, Vec<CallSite>>,
}

#[derive(Clone, Copy, Default)]
enum Visit {
    #[default]
    New,
    /// Its position in the chain of calls that is being followed.
    Open(usize),
    Done,
}

impl CallGraph {
    pub fn new(functions: &Functions) -> Self {
        let mut calls = SecondaryMap::<FuncId, Vec<CallSite>>::new();
        for (caller, func) in functions.iter() {
            for inst in func.all_insts() {
                if let InstKind::Call(callee) = func.kind(inst)
                    && functions[callee].has_body
                {
                    calls[caller].push(CallSite { caller, inst, callee });
                }
            }
        }
        Self { calls }
    }

    /// In the order of the text.
    pub fn calls(&self, caller: FuncId) -> &[CallSite] {
        &self.calls[caller]
    }

    /// `roots` and all that they call, each after its callees, or else the calls of a cycle.
    pub fn callees_first(&self, roots: &[FuncId]) -> Result<Vec<FuncId>, Vec<CallSite>> {
        let mut visits = SecondaryMap::<FuncId, Visit>::new();
        let mut order = Vec::new();
        // Each function, and how many of its calls have been followed.
        let mut chain: Vec<(FuncId, usize)> = Vec::new();
        let mut roots = roots.iter().copied();
        loop {
            let next = match chain.last_mut() {
                None => roots.next(),
                Some((caller, followed)) => {
                    *followed += 1;
                    self.calls(*caller).get(*followed - 1).map(|call| call.callee)
                }
            };
            let Some(id) = next else {
                let Some((finished, _)) = chain.pop() else { return Ok(order) };
                visits[finished] = Visit::Done;
                order.push(finished);
                continue;
            };
            match visits[id] {
                Visit::New => {
                    visits[id] = Visit::Open(chain.len());
                    chain.push((id, 0));
                }
                Visit::Open(start) => {
                    let call = |&(caller, followed): &(_, usize)| self.calls(caller)[followed - 1];
                    return Err(chain[start..].iter().map(call).collect());
                }
                Visit::Done => {}
            }
        }
    }
}
