#include "apps/python/call.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <cxxabi.h>
#include <unistd.h>

#include "apps/python/wording.hpp"
#include "core/support/error.hpp"
#include "core/support/memory.hpp"

namespace hemera::python {

namespace {

/// Taking the GIL may mean waiting for another thread, so signals and progress take it no more often than this.
constexpr double seconds_between_gil_requests = 0.1;

std::atomic<int> calls_in_progress = 0;
/// The thread that is shutting the interpreter down. It holds no thread's id until the shutdown has begun.
std::atomic<std::thread::id> exiting_thread;

/// Calls an action that may ask for the GIL. During its shutdown, Python ends any thread that does so by unwinding its
/// stack, and that aborts the process at a C++ frame which catches exceptions. So such a thread stops here instead, and
/// sleeps until the process ends.
template <class Action>
void surviving_shutdown(const Action& action) {
    try {
        action();
    } catch (const abi::__forced_unwind&) {
        while (true) pause();
    }
}

/// While this object lives, the GIL is released and the call counts as being in progress.
class ReleasedCall {
  public:
    ReleasedCall() {
        ++calls_in_progress;
        thread_ = PyEval_SaveThread();
    }
    ~ReleasedCall() {
        surviving_shutdown([this] { PyEval_RestoreThread(thread_); });
        --calls_in_progress;
    }
    ReleasedCall(const ReleasedCall&) = delete;
    ReleasedCall& operator=(const ReleasedCall&) = delete;

  private:
    PyThreadState* thread_ = nullptr;
};

/// Throws the exception that is being handled, or one that says the same in Python's terms.
[[noreturn]] void rethrow_reworded(const std::exception& error) {
    const std::string message = in_python_terms(error.what());
    if (message == error.what()) throw;
    if (dynamic_cast<const InputError*>(&error) != nullptr) throw InputError("{}", message);
    throw std::runtime_error(message);
}

}  // namespace

void stop_calls_at_exit() {
    constexpr double timeout_in_seconds = 2;
    exiting_thread = std::this_thread::get_id();
    if (calls_in_progress == 0) return;
    {
        const nb::gil_scoped_release release;
        for (const Stopwatch clock; calls_in_progress > 0 && clock.seconds() < timeout_in_seconds;)
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    if (calls_in_progress == 0) return;
    // A call that has not stopped may still use static objects, so the process ends without destroying them.
    const auto end_at_once = [](int status, void*) {
        static_cast<void>(std::fflush(nullptr));
        std::_Exit(status);
    };
    on_exit(end_at_once, nullptr);
}

bool Call::is_interpreter_exiting() const {
    const std::thread::id exiting = exiting_thread;
    return exiting != std::thread::id() && exiting != caller_;
}

void Call::run(const std::function<void()>& work) {
    const StopCheck check = [this] { return must_stop(); };
    try {
        if (!is_interpreter_exiting()) {
            const ReleasedCall released;
            const InterruptScope scope(&check);
            explaining_lack_of_memory(work);
        }
    } catch (const std::exception& error) {
        if (!raised_ && !is_interpreter_exiting()) rethrow_reworded(error);
    }
    if (is_interpreter_exiting()) {
        // SystemExit ends a Python thread without printing a traceback.
        PyErr_SetNone(PyExc_SystemExit);
        throw nb::python_error();
    }
    if (raised_) throw nb::python_error(std::move(*raised_));
}

void Call::with_gil(const std::function<void()>& action) {
    if (is_interpreter_exiting()) return;
    PyGILState_STATE state{};
    surviving_shutdown([&] { state = PyGILState_Ensure(); });
    const std::unique_ptr<PyGILState_STATE, void (*)(PyGILState_STATE*)> release(
        &state, [](PyGILState_STATE* held) { PyGILState_Release(*held); });
    try {
        if (!raised_) surviving_shutdown(action);
    } catch (nb::python_error& error) {
        raised_.emplace(std::move(error));
        has_raised_ = true;
    }
}

bool Call::must_stop() {
    if (std::this_thread::get_id() == caller_ && since_signals_.seconds() > seconds_between_gil_requests) {
        with_gil([] {
            if (PyErr_CheckSignals() != 0) throw nb::python_error();
        });
        since_signals_ = {};
    }
    return has_raised_ || is_interpreter_exiting();
}

void Call::note(std::string_view message) {
    if (listener_.is_none()) return;
    const std::string reworded = in_python_terms(std::string(message));
    with_gil([&] { listener_.attr("note")(nb::bytes(reworded.data(), reworded.size())); });
}

void Call::progress(std::string_view stage, double fraction) {
    if (listener_.is_none() || (stage == stage_ && since_progress_.seconds() < seconds_between_gil_requests)) return;
    stage_ = stage;
    with_gil([&] { listener_.attr("progress")(stage_.c_str(), std::clamp(fraction, 0.0, 1.0)); });
    since_progress_ = {};
}

}  // namespace hemera::python
