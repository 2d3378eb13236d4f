//! What may come before and after each barrier, through loops and calls.
//!
//! The whole shader becomes one graph of the instructions that matter to other invocations.
//! Questions are flood fills of it, so each takes linear time and also finds a witness.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::diag::Span;
use crate::ir::{Block, Content, FuncId, Function, Inst, InstKind, Jump, Shader};
use crate::ops::{Barrier, Effect, IntrinsicOp, Modes, Stage};
use crate::passes::memory::{Effects, Touch, VISIBLE, aliasing_modes};

/// A place in the shader, and what other invocations may notice there.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Point {
    pub inst: Option<(FuncId, Inst)>,
    pub reads: Modes,
    pub writes: Modes,
    /// It may learn that another invocation has passed a barrier.
    pub listens: bool,
    /// It may tell another invocation so.
    pub signals: bool,
    pub barrier: Option<Barrier>,
    /// The invocation may start or end here, or synchronize in some other way.
    pub is_boundary: bool,
}

impl Point {
    /// The start or end of code that the shader does not show.
    fn unknown(modes: Modes) -> Self {
        let is_any = !modes.is_empty();
        let (listens, signals) = (is_any, is_any);
        Self { reads: modes, writes: modes, listens, signals, is_boundary: true, ..Self::default() }
    }

    /// `None` for an instruction that nobody else notices.
    #[inline]
    pub fn of(func: &Function, inst: Inst) -> Option<Self> {
        match func.kind(inst) {
            InstKind::Alu(_) | InstKind::Const | InstKind::Deref(_) | InstKind::Phi => None,
            _ => Self::of_effects(func, inst),
        }
    }

    fn of_effects(func: &Function, inst: Inst) -> Option<Self> {
        if let Some(barrier) = func.as_barrier(inst) {
            return Some(Self { barrier: Some(barrier), ..Self::default() });
        }
        let Some(effects) = Effects::of(func, inst) else {
            // Exports, messages and counters are outputs of a kind.
            let is_output = func
                .as_intrinsic(inst)
                .is_some_and(|op| !func.is_removable(inst) && op.info().effect != Effect::Register);
            return is_output.then(|| Self { writes: Modes::SHADER_OUT, ..Self::default() });
        };
        let op = func.as_intrinsic(inst);
        let is_lock = matches!(
            op,
            Some(IntrinsicOp::BeginInvocationInterlock | IntrinsicOp::EndInvocationInterlock)
        );
        let may_signal = |pick: fn(&Touch) -> bool| {
            is_lock || effects.touches.iter().any(|touch| pick(touch) && touch.may_signal())
        };
        let is_boundary = effects.is_fence() || effects.may_exit;
        (is_boundary || effects.is_visible()).then(|| Self {
            reads: effects.reads() & VISIBLE,
            writes: effects.writes() & VISIBLE,
            listens: may_signal(|touch| touch.reads),
            signals: may_signal(|touch| touch.writes),
            is_boundary,
            ..Self::default()
        })
    }

    pub fn modes(&self) -> Modes {
        self.reads | self.writes
    }

    /// What a remark calls it.
    pub fn noun(&self) -> &'static str {
        match (self.reads.is_empty(), self.writes.is_empty()) {
            (false, true) => "load",
            (true, false) => "store",
            (false, false) => "access",
            (true, true) => "instruction",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forwards,
    Backwards,
}

/// The edges that leave each point in one direction.
struct Edges {
    /// Where each point's part of `targets` starts.
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Edges {
    fn new(points: usize, edges: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let mut starts = vec![0; points + 1];
        edges.clone().for_each(|(from, _)| starts[from] += 1);
        (1..=points).for_each(|at| starts[at] += starts[at - 1]);
        let mut targets = vec![0; starts[points] as usize];
        for (from, to) in edges {
            starts[from] -= 1;
            targets[starts[from] as usize] = to as u32;
        }
        Self { starts, targets }
    }

    fn from(&self, point: usize) -> impl Iterator<Item = usize> {
        let range = self.starts[point] as usize..self.starts[point + 1] as usize;
        self.targets[range].iter().map(|&target| target as usize)
    }
}

/// The points of a shader, in the order of the text, and the ways between them.
pub struct Timeline {
    pub points: Vec<Point>,
    pub modes_read: Modes,
    pub modes_written: Modes,
    edges: [Edges; 2],
}

/// For each point, the nearest source from which it is reached.
pub type Witnesses = Vec<Option<u32>>;

impl Timeline {
    /// `None` if no barrier is accepted by `wanted`.
    pub fn new(shader: &Shader, wanted: impl Fn(Barrier) -> bool) -> Option<Self> {
        let has_barrier = |(_, func): (FuncId, &Function)| {
            func.all(Content::Fence).filter_map(|inst| func.as_barrier(inst)).any(&wanted)
        };
        shader.functions.iter().any(has_barrier).then(|| Graph::default().build(shader))
    }

    /// Each barrier, with the number of its point.
    pub fn barriers(&self) -> impl Iterator<Item = (usize, FuncId, Inst, Barrier)> + '_ {
        let points = self.points.iter().enumerate();
        points.filter_map(|(at, point)| Some((at, point.inst?.0, point.inst?.1, point.barrier?)))
    }

    /// Turns the barriers that have been removed into plain points.
    pub fn forget_removed(&mut self, shader: &Shader) {
        for point in &mut self.points {
            if point.inst.is_some_and(|(id, inst)| !shader.functions[id].is_placed(inst)) {
                *point = Point::default();
            }
        }
    }

    /// Floods the graph from each source. The flood reaches a dam, but does not pass it.
    pub fn flood(
        &self,
        direction: Direction,
        is_source: impl Fn(&Point) -> bool,
        is_dam: impl Fn(&Point) -> bool,
    ) -> Witnesses {
        let sources = (0..self.points.len()).filter(|&at| is_source(&self.points[at]));
        self.flood_from(direction, sources, is_dam)
    }

    fn flood_from(
        &self,
        direction: Direction,
        sources: impl Iterator<Item = usize>,
        is_dam: impl Fn(&Point) -> bool,
    ) -> Witnesses {
        let mut queue = Vec::with_capacity(2 * self.points.len());
        sources.for_each(|at| queue.push((at, at as u32)));
        let (mut witnesses, mut done) = (vec![None; self.points.len()], 0);
        while let Some(&(at, source)) = queue.get(done) {
            for next in self.edges[direction as usize].from(at) {
                if witnesses[next].is_none() {
                    witnesses[next] = Some(source);
                    if !is_dam(&self.points[next]) {
                        queue.push((next, source));
                    }
                }
            }
            done += 1;
        }
        witnesses
    }

    /// Floods the whole graph.
    pub fn reach(&self, direction: Direction, is_source: impl Fn(&Point) -> bool) -> Witnesses {
        self.flood(direction, is_source, |_| false)
    }

    pub fn span(&self, shader: &Shader, point: u32) -> Span {
        let inst = self.points[point as usize].inst;
        inst.map_or(Span::NONE, |(id, inst)| shader.functions[id].span(inst))
    }
}

#[derive(Default)]
struct Graph {
    points: Vec<Point>,
    edges: Vec<(usize, usize)>,
    /// The first and the last point of each function.
    ends: SecondaryMap<FuncId, (usize, usize)>,
    /// Each callee, with the point that leads to it. The next point follows the call.
    calls: Vec<(FuncId, usize)>,
}

impl Graph {
    fn add(&mut self, point: Point) -> usize {
        self.points.push(point);
        self.points.len() - 1
    }

    fn add_after(&mut self, previous: usize, point: Point) -> usize {
        let at = self.add(point);
        self.edges.push((previous, at));
        at
    }

    fn build(mut self, shader: &Shader) -> Timeline {
        let stage = shader.globals.stage;
        // A ray-tracing shader runs in the middle of another.
        let shared_with_caller = Modes::BUFFER | Modes::IMAGE | Modes::SHADER_CALL_DATA;
        let is_callee = stage.is_ray_tracing() && stage != Stage::Raygen;
        let start = Point::unknown(if is_callee { shared_with_caller } else { Modes::empty() });
        let passed_on = Modes::SHADER_OUT | Modes::TASK_PAYLOAD | Modes::RAY_HIT_ATTRIB;
        let end = Point { reads: start.reads | passed_on, ..start };

        let mut is_called = SecondaryMap::<FuncId, bool>::new();
        for (id, func) in shader.functions.iter() {
            self.add_function(shader, id, func, end);
        }
        for &(callee, call) in &self.calls {
            self.edges.extend([(call, self.ends[callee].0), (self.ends[callee].1, call + 1)]);
            is_called[callee] = true;
        }
        let main = shader.entrypoint();
        for (id, func) in shader.functions.iter() {
            let is_exported =
                func.attributes.iter().any(|&it| &shader.globals.names[it] == "exported");
            let (first, last) = self.ends[id];
            (self.points[first], self.points[last]) = if func.is_entrypoint || Some(id) == main {
                (start, end)
            } else if is_exported || !is_called[id] {
                (Point::unknown(VISIBLE), Point::unknown(VISIBLE))
            } else {
                continue;
            };
        }
        let (count, edges) = (self.points.len(), self.edges.iter().copied());
        let backwards = Edges::new(count, edges.clone().map(|(from, to)| (to, from)));
        Timeline {
            modes_read: self.points.iter().map(|point| point.reads).collect(),
            modes_written: self.points.iter().map(|point| point.writes).collect(),
            edges: [Edges::new(count, edges), backwards],
            points: self.points,
        }
    }

    fn add_function(&mut self, shader: &Shader, id: FuncId, func: &Function, end: Point) {
        // Only a block in which ways meet starts with a point of its own.
        let mut starts = vec![None; func.block_capacity()];
        let mut lasts = vec![0; func.block_capacity()];
        let first = self.points.len();
        self.points.reserve(func.block_capacity() + 16);
        self.edges.reserve(2 * func.block_capacity() + 16);
        for block in func.blocks() {
            let mut last = only_way_in(func, block, &lasts)
                .unwrap_or_else(|| *starts[block.index()].insert(self.add(Point::default())));
            for inst in func.insts(block) {
                let point = match func.kind(inst) {
                    InstKind::Call(callee) if shader.functions[callee].has_body => {
                        let call = self.add_after(last, Point::default());
                        self.calls.push((callee, call));
                        last = self.add(Point::default());
                        continue;
                    }
                    InstKind::Jump(Jump::Halt) => Some(end),
                    _ => Point::of(func, inst),
                };
                if let Some(point) = point {
                    last = self.add_after(last, Point { inst: Some((id, inst)), ..point });
                }
            }
            lasts[block.index()] = last;
        }
        self.ends[id] =
            (first, *starts[func.end_block().index()].insert(self.add(Point::default())));
        for block in func.blocks() {
            for next in &func.successors(block) {
                self.edges.extend(starts[next.index()].map(|start| (lasts[block.index()], start)));
            }
        }
    }
}

/// The point that comes just before an if's arm, or before the block after an if on every way.
fn only_way_in(func: &Function, block: Block, lasts: &[usize]) -> Option<usize> {
    let Some(node) = func.node_before(block) else {
        let around = func.parent(block).filter(|&node| func.as_if(node).is_some())?;
        return Some(lasts[func.block_before(around).index()]);
    };
    let ends = func.as_if(node)?.arms().map(|arm| func.last_block(arm));
    match ends.map(|end| func.jump_of(end).is_none().then_some(lasts[end.index()])) {
        [Some(a), Some(b)] if a != b => None,
        [a, b] => a.or(b),
    }
}

/// Which modes may be accessed on one side of each point: by this invocation, or by another that
/// it synchronizes with through atomics.
pub struct Side(Vec<(Modes, Witnesses)>);

impl Side {
    /// `Forwards` looks at what comes before each point.
    pub fn new(timeline: &Timeline, direction: Direction, modes: Modes) -> Self {
        let used = timeline.modes_read | timeline.modes_written;
        let flood = |mode| (mode, Self::flood(timeline, direction, aliasing_modes(mode)));
        Self((used & modes).iter().map(flood).collect())
    }

    fn flood(timeline: &Timeline, direction: Direction, modes: Modes) -> Witnesses {
        let accesses = |point: &Point| point.modes().intersects(modes);
        let direct = timeline.reach(direction, accesses);
        let points = || timeline.points.iter();
        let arrives =
            |it: &Point| if direction == Direction::Forwards { it.listens } else { it.signals };
        let departs =
            |it: &Point| if direction == Direction::Forwards { it.signals } else { it.listens };
        if !points().any(arrives) {
            return direct;
        }
        let is_fence = |&at: &usize| {
            let Point { barrier, is_boundary, .. } = timeline.points[at];
            direct[at].is_some() && barrier.map_or(is_boundary, |it| it.modes.intersects(modes))
        };
        let fenced = timeline.flood_from(direction, (0..direct.len()).filter(is_fence), |_| false);
        let is_passed_on = points().zip(fenced).any(|(it, fence)| fence.is_some() && departs(it));
        // Outside shared memory, the other invocation may belong to another shader.
        let may_be_foreign = |it: &Point| modes != Modes::SHARED && it.modes() != Modes::SHARED;
        timeline.reach(direction, |it| {
            accesses(it) || arrives(it) && (is_passed_on || may_be_foreign(it))
        })
    }

    /// A point on this side of `at` because of which an access to `mode` may lie there.
    pub fn witness(&self, at: usize, mode: Modes) -> Option<u32> {
        self.0.iter().find(|(each, _)| *each == mode)?.1[at]
    }

    pub fn modes(&self, at: usize) -> Modes {
        self.0.iter().filter(|(_, witnesses)| witnesses[at].is_some()).map(|it| it.0).collect()
    }
}
