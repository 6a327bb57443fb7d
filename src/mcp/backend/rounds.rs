//! A server without a session asks for input in its answer. For a client with a session, ctx puts each question as a
//! request, and sends the call again with the responses.

use std::sync::{Arc, MutexGuard};

use super::{Backend, State};
use crate::mcp::calls::Call;
use crate::mcp::lock;
use crate::mcp::message::Message;
use crate::mcp::object::Object;
use crate::mcp::stateless::{self, Envelope, INPUT_REQUESTS, INPUT_RESPONSES, REQUEST_STATE};

const MOST_ROUNDS: usize = 100;
const MOST_QUESTIONS: usize = 100;

struct Round {
    call: u64,
    /// Those still to ask, by the server's keys, the next one last.
    questions: Vec<(String, Object)>,
    responses: Object,
    server_state: Option<String>,
}

impl State {
    /// The result in `answer`, if it asks for input that the caller would not know how to give.
    pub(super) fn needs_round(&self, number: u64, answer: &Message) -> Option<Object> {
        let call = self.calls.get(number).filter(|_| self.run.is_stateless)?;
        Envelope::of(&call.data.request).is_none().then(|| answer.part("result"))?.filter(stateless::asks)
    }
}

impl Backend {
    pub(super) fn begin_round(self: &Arc<Self>, mut state: MutexGuard<State>, number: u64, asking: &Object) {
        let Some(mut call) = state.calls.take(number) else { return };
        let asked = asking.object(INPUT_REQUESTS).unwrap_or_default();
        let mut questions: Vec<_> = asked.keys().filter_map(|key| Some((key.to_owned(), asked.object(key)?))).collect();
        questions.reverse();
        call.data.rounds += 1;
        if call.data.rounds > MOST_ROUNDS || questions.len() > MOST_QUESTIONS {
            drop(state);
            return call.fail(&self.blame("does not stop asking for input"));
        }
        // Each sending is a request of its own.
        let number = state.calls.reserve();
        state.calls.put_back(Call { number, ..call });
        drop(state);
        let server_state = asking.get(REQUEST_STATE);
        self.go_on(Round { call: number, questions, responses: Object::default(), server_state });
    }

    fn go_on(self: &Arc<Self>, mut round: Round) {
        let Some((key, question)) = round.questions.pop() else { return self.end_round(round) };
        let mut params = question.object("params").unwrap_or_default();
        if params.contains("url") {
            params = params.with_default("elicitationId", format!("{}-{key}", round.call));
        }
        let request = Message::call(&question.get::<String>("method").unwrap_or_default(), params);
        let backend = self.clone();
        self.ask_client(request.with_number(round.call), move |answer| match answer.outcome() {
            Ok(response) => backend.go_on(Round { responses: round.responses.with_object(&key, response), ..round }),
            Err(cause) => {
                let call = lock(&backend.state).calls.take(round.call);
                let cause = backend.blame(&format!("asked for input that the client did not give: {cause}"));
                call.into_iter().for_each(|call| call.fail(&cause));
            }
        });
    }

    fn end_round(&self, Round { call: number, responses, server_state, .. }: Round) {
        let mut state = lock(&self.state);
        let Some(call) = state.calls.data(number) else { return };
        let has_responses = responses.keys().next().is_some();
        let params = (call.request.params().without(&[INPUT_RESPONSES, REQUEST_STATE]))
            .with_some(INPUT_RESPONSES, has_responses.then_some(responses))
            .with_some(REQUEST_STATE, server_state);
        call.request = call.request.clone().with_params(params);
        state.unsent.insert(number);
        // A server that has asked nothing wants time, so that call waits for the supervisor's next tick.
        if has_responses {
            self.flush(state);
        }
    }
}
