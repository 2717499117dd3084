//! Random scenes. Few owners, signals and lengths are used, so that things often coincide.

use std::time::Duration;

use fastrand::Rng;

use crate::scene::{
    Action, At, Await, Call, Chore, Command, FLAGS, Interruption, Launch, Line, OWNERS, POINTS,
    Scale, Scene, Script, Setup, Span, Target, Timer,
};

pub fn scene(seed: u64) -> Scene {
    let mut rng = Rng::with_seed(seed);
    let mut dice = Dice {
        scripts: rng.u32(1..=6) as usize,
        muted: rng.u64(..) & rng.u64(..),
        long: rng.u32(..5) == 0,
        transients: rng.u32(..6) == 0,
        rng,
    };
    let setup = Setup {
        steps_only: dice.one_in(5),
        owner_check: dice.one_in(2),
        fault_handler: !dice.one_in(10),
        fixed_step: dice.step(),
    };
    let scripts = (0..dice.scripts).map(|id| dice.script(id)).collect();
    let mut calls = dice.list(1, 6, |dice| {
        Call::Do(Action::Direct(Command::Spawn(dice.launch())))
    });
    for _ in 0..5 + dice.below(60) {
        dice.add_calls(setup, &mut calls);
    }
    Scene {
        setup,
        scripts,
        calls,
    }
}

struct Dice {
    rng: Rng,
    scripts: usize,
    /// Choices that this scene never makes. With all of them in play, little would live for long.
    muted: u64,
    /// Whether it has waits and frames of hours and days.
    long: bool,
    transients: bool,
}

impl Dice {
    // Through `u32`, so that a seed means the same scene on every platform.
    fn below(&mut self, limit: usize) -> usize {
        self.rng.u32(..limit as u32) as usize
    }

    fn one_in(&mut self, n: usize) -> bool {
        self.below(n) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn list<T>(&mut self, min: usize, max: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let length = min + self.below(max - min + 1);
        (0..length).map(|_| item(self)).collect()
    }

    /// An index, by weight. Each list has its own bits of `muted`, from `first_bit` on.
    fn choose(&mut self, first_bit: usize, weights: &[usize]) -> usize {
        loop {
            let (mut roll, mut index) = (self.below(weights.iter().sum()), 0);
            while roll >= weights[index] {
                roll -= weights[index];
                index += 1;
            }
            if index == 0 || self.muted >> (first_bit + index) & 1 == 0 {
                return index;
            }
        }
    }

    fn add_calls(&mut self, setup: Setup, calls: &mut Vec<Call>) {
        let call = match self.choose(0, &[40, 5, 10, 2, 2, 2, 6, 1, 1, 5, 1, 25, 2, 3]) {
            0 if setup.steps_only => Call::RunStep(setup.fixed_step),
            0 => Call::RunFrame(self.delta()),
            1 if setup.steps_only => Call::RunFrame(self.delta()),
            1 => Call::RunStep(self.step()),
            2 => return self.add_engine_frame(calls),
            3 => Call::BeginFrame(self.delta()),
            4 => Call::BeginStep(self.step()),
            5 if self.long => Call::Skip(self.pick(&[3, 62, 63, 255, 1000]), self.delta()),
            5 | 6 => Call::Drain(self.pick(&POINTS)),
            7 => Call::SetFixedStep(self.step()),
            8 => Call::SetMaxSteps(self.pick(&[1, 2, 3, 12])),
            9 => Call::Start(self.launch()),
            10 => Call::Clear,
            11 => Call::Do(self.action()),
            12 => self.pick(&[Call::RestoreInPlace, Call::LoadInPlace]),
            _ => Call::Do(Action::Direct(Command::Spawn(self.launch()))),
        };
        calls.push(call);
        if self.one_in(12) {
            calls.push(Call::Interrupt(self.interruption()));
        }
    }

    /// A frame driven by hand, with other calls between its drains.
    fn add_engine_frame(&mut self, calls: &mut Vec<Call>) {
        let mut frame = vec![Call::BeginFrameScaled(self.delta(), self.delta())];
        for _ in 0..self.below(4) {
            frame.extend([Call::BeginStep(self.step()), Call::Drain(POINTS[0])]);
        }
        frame.extend(POINTS[1..].iter().copied().map(Call::Drain));
        for call in frame {
            calls.push(call);
            match self.below(20) {
                0..4 => calls.push(Call::Do(self.action())),
                4 => calls.push(Call::Interrupt(self.interruption())),
                _ => {}
            }
        }
    }

    fn interruption(&mut self) -> Interruption {
        match self.below(8) {
            0 => Interruption::Transplant,
            1 => Interruption::ReloadJson,
            2 | 3 => Interruption::ReloadPostcard,
            _ => Interruption::Rollback {
                from: self.below(60),
                count: self.below(8),
                reuse_snapshot: !self.one_in(3),
            },
        }
    }

    /// Multiples of 16 ns, which two scales in quarters divide exactly. Those just short of 10 ms
    /// fall on either side of T4's allowance.
    fn step(&mut self) -> Duration {
        let nanos = [
            10_000_000, 20_000_000, 50_000_000, 16_666_656, 16_666_672, 9_999_984,
        ];
        Duration::from_nanos(self.pick(&nanos))
    }

    fn delta(&mut self) -> Duration {
        match self.below(10) {
            0 => Duration::from_millis(self.pick(&[0, 1, 4, 100, 250])),
            1 | 2 if self.long => Duration::from_millis(self.long_millis()),
            // Either side of the 1 ms that T4 allows at most.
            3 if self.long => Duration::from_micros(self.pick(&[3_599_998_000, 3_599_999_000])),
            _ => self.step(),
        }
    }

    fn long_millis(&mut self) -> u64 {
        self.pick(&[1_000, 4_300, 70_000, 3_600_000, 86_400_000, 3_000_000_000])
    }

    fn span(&mut self) -> Span {
        match self.below(24) {
            0 => self.pick(&[Span::Negative, Span::NotANumber, Span::Millis(0)]),
            1 => self.pick(&[Span::Huge, Span::Infinite]),
            2..7 => Span::Sixtieths(self.rng.u32(1..8)),
            7..16 if self.long => Span::Millis(self.long_millis()),
            _ => Span::Millis(self.pick(&[1, 10, 20, 25, 30, 50, 100, 300])),
        }
    }

    fn at(&mut self) -> At {
        self.one_in(3).then(|| self.pick(&POINTS))
    }

    fn owner(&mut self) -> u64 {
        self.below(OWNERS) as u64
    }

    fn signal(&mut self) -> u64 {
        self.rng.u64(..2)
    }

    fn scale(&mut self) -> Scale {
        Scale(self.pick(&[0, 1, 2, 4, 4, 6, 8, 12]))
    }

    fn target(&mut self) -> Target {
        match self.below(5) {
            0 => Target::Me,
            1 | 2 => Target::Nth(self.below(5)),
            _ => Target::NthLast(self.below(3)),
        }
    }

    fn launch(&mut self) -> Launch {
        Launch {
            script: self.below(self.scripts),
            at: self.at(),
            owner: self.one_in(2).then(|| self.owner()),
            transient: self.transients && self.one_in(3),
        }
    }

    fn command(&mut self) -> Command {
        match self.choose(16, &[8, 4, 4, 6, 1, 1, 3, 5, 4, 1, 8]) {
            0 => Command::Spawn(self.launch()),
            1 => Command::Cancel(self.target()),
            2 => Command::Pause(self.target()),
            3 => Command::Unpause(self.target()),
            4 => Command::CancelOwner(self.owner()),
            5 => Command::RemoveOwner(self.owner()),
            6 => Command::PauseOwner(self.owner()),
            7 => Command::UnpauseOwner(self.owner()),
            8 => Command::ScaleOwner(self.owner(), self.scale()),
            9 => Command::ScaleTime(self.scale()),
            _ => Command::Notify(self.signal()),
        }
    }

    fn action(&mut self) -> Action {
        match self.choose(32, &[40, 6, 8, 2, 1]) {
            0 => Action::Direct(self.command()),
            1 => Action::Remote(self.command()),
            2 => Action::SetFlag(self.below(FLAGS), !self.one_in(3)),
            3 => Action::SetAlive(self.owner(), self.one_in(2)),
            _ => Action::Panic,
        }
    }

    fn rare_action(&mut self) -> Action {
        if self.one_in(3) {
            self.action()
        } else {
            Action::Nothing
        }
    }

    fn script(&mut self, id: usize) -> Script {
        Script {
            lines: self.list(0, 8, |dice| dice.line(id)),
            // Nested loops that never wait multiply, so only the outermost is long.
            rounds: self.pick(&[1, 1, 2, if id == 0 { 30 } else { 3 }]),
            beat: (self.span(), self.at()),
            on_exit: self.rare_action(),
        }
    }

    fn line(&mut self, script: usize) -> Line {
        match self.choose(40, &[30, 24, 5, 2, 2, 3]) {
            0 => Line::Yield(self.awaited(script, 2)),
            1 => Line::Do(self.action()),
            2 => Line::Yield(Await::Beat),
            3 => Line::Yield(Await::Join(vec![Await::Beat, self.awaited(script, 1)])),
            4 => Line::Yield(Await::Race(vec![Await::Beat, self.awaited(script, 1)])),
            _ => Line::Fail,
        }
    }

    fn awaited(&mut self, script: usize, depth: usize) -> Await {
        let weights = [12, 2, 2, 2, 4, 5, 6, 5, 5, 3];
        let later = self.scripts - script - 1;
        match self.choose(48, &weights[..if depth == 0 { 7 } else { 10 }]) {
            1 => Await::Flag(self.below(FLAGS), self.at()),
            2 => Await::Tween(self.span(), self.at()),
            3 => Await::Instruction(self.chore(), self.at()),
            4 => Await::Signal(self.signal(), self.at()),
            5 => Await::Task(self.target(), self.at()),
            6 if later > 0 => Await::Script(script + 1 + self.below(later), self.pick(&[0, 0, 1])),
            7 => Await::Join(self.parts(0, script, depth - 1)),
            8 => Await::Race(self.parts(1, script, depth - 1)),
            9 => Await::Timeout(self.span(), Box::new(self.awaited(script, depth - 1))),
            _ => Await::Timer(self.timer()),
        }
    }

    fn parts(&mut self, min: usize, script: usize, depth: usize) -> Vec<Await> {
        match self.below(8) {
            // The two shapes that the interpreter yields without wrapping the parts.
            0 => self.list(min, 6, |dice| Await::Timer(dice.timer())),
            1 => vec![
                Await::Task(self.target(), None),
                Await::Timer(self.timer()),
                Await::Signal(self.signal(), None),
                Await::Race(vec![
                    Await::Instruction(self.chore(), None),
                    Await::Flag(self.below(FLAGS), None),
                ]),
            ],
            2 => self.list(min, 5, |dice| dice.awaited(script, depth)),
            _ => self.list(2, 3, |dice| dice.awaited(script, depth)),
        }
    }

    fn timer(&mut self) -> Timer {
        match self.below(8) {
            0 | 1 => Timer::Ticks(1, self.at()),
            2 if self.long => Timer::Ticks(self.pick(&[64, 65, 257, 1001, u32::MAX]), self.at()),
            2 | 3 => Timer::Ticks(self.rng.u32(..6), self.at()),
            4 => Timer::Unscaled(self.span(), self.at()),
            _ => Timer::Scaled(self.span(), self.at()),
        }
    }

    fn chore(&mut self) -> Chore {
        Chore {
            polls: self.rng.u32(1..5),
            on_start: self.rare_action(),
            on_poll: self.rare_action(),
            on_cancel: self.rare_action(),
        }
    }
}
