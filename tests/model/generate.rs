//! Random scenes. Few owners, signals and lengths are used, so that things often coincide.

use std::time::Duration;

use fastrand::Rng;

use crate::scene::{
    Action, At, Await, CHANNELS, Call, Chore, Command, FLAGS, Flag, Interruption, Launch, Length,
    Line, OWNERS, POINTS, Promise, Scene, Script, Setup, Span, Target, Timer,
};

pub fn scene(seed: u64) -> Scene {
    let mut rng = Rng::with_seed(seed);
    let skips = match rng.u32(..100) {
        0..3 => Skips::Endless,
        3..30 => Skips::Short,
        _ => Skips::None,
    };
    let mut dice = Dice {
        scripts: rng.u32(1..=6) as usize,
        muted: rng.u128(..) & rng.u128(..),
        long: rng.u32(..5) == 0 && skips != Skips::Short,
        transients: rng.u32(..6) == 0,
        futures: rng.u32(..4) == 0,
        wide: rng.u32(..6) == 0 && skips != Skips::Endless,
        restless: rng.u32(..4) == 0,
        skips,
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
    if dice.one_in(3) {
        for _ in 0..3 {
            let (owner, parent) = (dice.owner(), dice.owner());
            let link = Command::SetOwnerParent(owner, Some(parent));
            let scale = Command::ScaleOwner(dice.pick(&[owner, parent]), dice.scale());
            calls.extend([link, scale].map(|command| Call::Do(Action::Direct(command))));
        }
    }
    if skips == Skips::Endless {
        let skip = Command::FastForward(Target::Nth(0), true);
        calls.push(Call::Do(Action::Direct(skip)));
    }
    for _ in 0..5 + dice.below(if skips == Skips::Endless { 3 } else { 60 }) {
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
    muted: u128,
    /// Whether it has waits and frames of hours and days.
    long: bool,
    transients: bool,
    futures: bool,
    /// Whether it has combinators of many parts.
    wide: bool,
    /// Whether its rates change between most calls.
    restless: bool,
    skips: Skips,
}

/// What a scene fast-forwards.
#[derive(Clone, Copy, PartialEq)]
enum Skips {
    None,
    /// Only waits that end soon.
    Short,
    /// Anything. Using up all the extra frames is slow, so such scenes are few and brief.
    Endless,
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
        if self.skips != Skips::None && self.one_in(5) {
            let skip = Command::FastForward(self.target(), true);
            calls.push(Call::Do(Action::Direct(skip)));
        }
        while self.restless && !self.one_in(3) {
            calls.push(Call::Do(Action::Direct(self.change_of_rate())));
        }
        if setup.owner_check && self.one_in(20) {
            calls.push(Call::Do(Action::SetAlive(self.owner(), self.one_in(3))));
        }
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

    /// Those just short of 10 ms fall on either side of T4's allowance.
    fn step(&mut self) -> Duration {
        let nanos = [
            10_000_000, 20_000_000, 50_000_000, 16_666_666, 16_666_667, 9_999_984,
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
        self.pick(&[
            1_000,
            4_300,
            70_000,
            3_600_000,
            86_400_000,
            3_000_000_000,
            90_000_000_000,
        ])
    }

    fn span(&mut self) -> Span {
        match self.below(24) {
            0 => self.pick(&[Span::Negative, Span::NotANumber, Span::Millis(0)]),
            1 if self.skips != Skips::Short => self.pick(&[Span::Huge, Span::Infinite]),
            2..7 => Span::Sixtieths(self.rng.u32(1..8)),
            7..16 if self.long => Span::Millis(self.long_millis()),
            _ => Span::Millis(self.pick(&[1, 10, 20, 25, 30, 50, 100, 300])),
        }
    }

    fn length(&mut self) -> Length {
        if self.one_in(2) {
            Length::Plain(self.span())
        } else {
            Length::Of(self.timer())
        }
    }

    fn flag(&mut self) -> Flag {
        Flag {
            index: self.below(FLAGS),
            gives_way: self.skips == Skips::Short || self.one_in(2),
        }
    }

    fn promise(&mut self) -> Promise {
        match self.below(3) {
            0 => Promise::ReadyAfter(self.pick(&[0, 0, 1, 3])),
            _ => Promise::Receive(self.below(CHANNELS)),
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

    fn scale(&mut self) -> f32 {
        if self.long && self.one_in(8) {
            return self.pick(&[20.0, 1e4, 1e9]);
        }
        self.pick(&[0.0, 0.1, 0.25, 1.0 / 3.0, 0.5, 0.7, 1.0, 1.0, 1.5, 2.0, 3.0])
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
            owner: (self.restless || self.one_in(2)).then(|| self.owner()),
            unowned: self.one_in(8),
            ignores_pause_all: self.one_in(5),
            transient: self.transients && self.one_in(3),
        }
    }

    fn command(&mut self) -> Command {
        match self.choose(16, &[8, 4, 4, 6, 1, 1, 3, 5, 4, 1, 6, 3, 8, 5]) {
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
            10 => Command::SetOwnerParent(self.owner(), (!self.one_in(5)).then(|| self.owner())),
            11 if self.skips != Skips::None => Command::FastForward(self.target(), self.one_in(2)),
            13 => Command::PauseAll(self.one_in(3)),
            _ => Command::Notify(self.signal()),
        }
    }

    fn change_of_rate(&mut self) -> Command {
        match self.below(16) {
            0 => Command::Pause(self.target()),
            1 | 2 => Command::Unpause(self.target()),
            3 | 4 => Command::PauseOwner(self.owner()),
            5..9 => Command::UnpauseOwner(self.owner()),
            9 => Command::PauseAll(self.one_in(3)),
            10 => Command::SetOwnerParent(self.owner(), self.one_in(2).then(|| self.owner())),
            _ => Command::ScaleOwner(self.owner(), self.scale()),
        }
    }

    fn action(&mut self) -> Action {
        if self.futures && self.one_in(5) {
            return Action::Send(self.below(CHANNELS), self.pick(&[0, 1, 1, 2]));
        }
        match self.choose(32, &[40, 6, 8, 3, 4, 1, 3]) {
            0 => Action::Direct(self.command()),
            1 => Action::Remote(self.command()),
            2 => Action::SetFlag(self.below(FLAGS), !self.one_in(3)),
            3 => Action::SetAlive(self.owner(), self.one_in(2)),
            4 => Action::Direct(Command::SpawnChild(self.below(self.scripts))),
            5 => Action::BreakOwnerCheck,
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
            beat: (self.length(), self.at()),
            on_exit: match self.one_in(6) {
                true => Action::Direct(Command::Spawn(self.launch())),
                false => self.rare_action(),
            },
        }
    }

    fn line(&mut self, script: usize) -> Line {
        if self.skips == Skips::Short && self.one_in(30) {
            return Line::Do(Action::Direct(Command::FastForward(Target::Me, false)));
        }
        match self.choose(40, &[30, 24, 5, 2, 2, 7, 4]) {
            0 => Line::Yield(self.awaited(script, 2)),
            1 => Line::Do(self.action()),
            2 => Line::Yield(Await::Beat),
            3 => Line::Yield(Await::Join(vec![Await::Beat, self.awaited(script, 1)])),
            4 => Line::Yield(Await::Race(vec![Await::Beat, self.awaited(script, 1)])),
            5 => Line::Do(Action::Direct(Command::SpawnChild(
                self.below(self.scripts),
            ))),
            _ => Line::Fail,
        }
    }

    fn awaited(&mut self, script: usize, depth: usize) -> Await {
        if self.futures && self.one_in(4) {
            return Await::Future(self.promise(), self.at());
        }
        if self.wide && depth > 0 && self.one_in(5) {
            let parts = self.many_parts();
            return self.pick(&[Await::Join, Await::Race])(parts);
        }
        let weights = [12, 2, 2, 2, 4, 5, 6, 5, 5, 6];
        let later = self.scripts - script - 1;
        match self.choose(48, &weights[..if depth == 0 { 7 } else { 10 }]) {
            1 => Await::Flag(self.flag(), self.at()),
            2 => Await::Tween(self.length(), self.at()),
            3 => Await::Instruction(self.chore(), self.at()),
            4 => Await::Signal(self.signal(), self.at()),
            5 => Await::Task(self.target(), self.at()),
            6 if later > 0 => Await::Script(script + 1 + self.below(later), self.pick(&[0, 0, 1])),
            7 => Await::Join(self.parts(0, script, depth - 1)),
            8 => Await::Race(self.parts(1, script, depth - 1)),
            9 if !self.one_in(3) => {
                let bare = match self.below(6) {
                    0 => Await::Tween(self.length(), self.at()),
                    1 | 2 => Await::Flag(self.flag(), self.at()),
                    _ => Await::Signal(self.signal(), None),
                };
                Await::Timeout(self.length(), Box::new(bare))
            }
            9 => Await::Timeout(self.length(), Box::new(self.awaited(script, depth - 1))),
            _ => Await::Timer(self.timer()),
        }
    }

    fn parts(&mut self, min: usize, script: usize, depth: usize) -> Vec<Await> {
        match self.below(8) {
            // The three shapes that the interpreter yields without wrapping the parts.
            0 => self.list(min, 6, |dice| Await::Timer(dice.timer())),
            1 => vec![
                Await::Task(self.target(), None),
                Await::Timer(self.timer()),
                Await::Signal(self.signal(), None),
                Await::Race(vec![
                    Await::Instruction(self.chore(), None),
                    Await::Flag(self.flag(), None),
                ]),
            ],
            3 if self.futures => self.list(1, 3, |dice| Await::Future(dice.promise(), dice.at())),
            2 => self.list(min, 5, |dice| dice.awaited(script, depth)),
            _ => self.list(2, 3, |dice| dice.awaited(script, depth)),
        }
    }

    /// No script is among them, or they would multiply.
    fn many_parts(&mut self) -> Vec<Await> {
        let (count, kind) = (self.pick(&[9, 17, 32, 33, 64, 65, 70]), self.below(3));
        self.list(count, count, |dice| match kind {
            0 => Await::Timer(dice.timer()),
            1 => dice.awaited(dice.scripts - 1, 0),
            // These all end soon, so that a join of them does.
            _ if dice.one_in(4) => Await::Instruction(dice.chore(), dice.at()),
            _ => Await::Timer(Timer::Ticks(dice.rng.u32(..9), dice.at())),
        })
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
