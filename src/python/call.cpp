#include "python/call.hpp"

#include <algorithm>

namespace hemera::python {

namespace {

/// Taking the GIL may wait for another thread, so it is done no more often than this.
constexpr double seconds_between_visits = 0.1;

}  // namespace

void Call::run(const std::function<void()>& work) {
    const StopCheck check = [this] { return must_stop(); };
    try {
        const nb::gil_scoped_release release;
        const InterruptScope scope(&check);
        work();
    } catch (const std::exception&) {
        if (!raised_) throw;
    }
    if (raised_) throw nb::python_error(std::move(*raised_));
}

void Call::with_gil(const std::function<void()>& action) {
    const nb::gil_scoped_acquire acquire;
    try {
        if (!raised_) action();
    } catch (nb::python_error& error) {
        raised_.emplace(std::move(error));
        has_raised_ = true;
    }
}

bool Call::must_stop() {
    if (std::this_thread::get_id() == caller_ && since_signals_.seconds() > seconds_between_visits) {
        with_gil([] {
            if (PyErr_CheckSignals() != 0) throw nb::python_error();
        });
        since_signals_ = {};
    }
    return has_raised_;
}

void Call::note(std::string_view message) {
    if (!listener_.is_none()) with_gil([&] { listener_.attr("note")(nb::bytes(message.data(), message.size())); });
}

void Call::progress(std::string_view stage, double fraction) {
    if (listener_.is_none() || (stage == stage_ && since_progress_.seconds() < seconds_between_visits)) return;
    stage_ = stage;
    with_gil([&] { listener_.attr("progress")(stage_.c_str(), std::clamp(fraction, 0.0, 1.0)); });
    since_progress_ = {};
}

}  // namespace hemera::python
