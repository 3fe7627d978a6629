// A thin RAII wrapper around hwtally.h, for C++11 and later. Failures throw hwtally::error; without
// exceptions they are kept in the object.
// SPDX-License-Identifier: MIT
#ifndef HWTALLY_HPP
#define HWTALLY_HPP

#include "hwtally.h"
#ifdef __GNUC__
#include "hwtally_bench.h"
#endif

#include <exception>
#include <limits>
#include <memory>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

// The files of one program may differ in -fno-exceptions and in HWTALLY_DISABLE. So no class's layout depends
// on either, and a function that does has another linker name in each case.
#if defined(__cpp_exceptions) || defined(__EXCEPTIONS) || defined(_CPPUNWIND)
#define HWTALLY_THROWS_
#define HWTALLY_MAY_FAIL_
#elif defined(__GNUC__)
#define HWTALLY_MAY_FAIL_ __attribute__((abi_tag("no_exceptions")))
#else
#define HWTALLY_MAY_FAIL_
#endif

#if defined(HWTALLY_DISABLE) && defined(__GNUC__)
#define HWTALLY_MAY_BE_DISABLED_ __attribute__((abi_tag("disabled")))
#else
#define HWTALLY_MAY_BE_DISABLED_
#endif

namespace hwtally
{

class error : public std::system_error
{
public:
    error(int code, const std::string &message) : std::system_error(code, std::generic_category(), message)
    {
    }
};

// Owns a counter set. It can be moved but not copied.
class counters
{
public:
    HWTALLY_MAY_FAIL_ explicit counters(const char *events = nullptr, hwtally_scope scope = HWTALLY_THREAD)
        : counters(events, hwtally_options{sizeof(hwtally_options), nullptr, nullptr, scope, 0, 0, 0})
    {
    }

    HWTALLY_MAY_FAIL_ counters(const char *events, const hwtally_options &options)
        : set_(nullptr, hwtally_close)
    {
        hwtally_error failure;
        set_.reset(hwtally_open_with(events, &options, &failure));
        if (set_)
            values_.resize(size());
        else
            check(-failure.code, failure.message);
    }

    // Without exceptions: the first call that failed, with a code of 0 if none has.
    const hwtally_error &failure() const noexcept
    {
        return failure_;
    }

    HWTALLY_MAY_FAIL_ void start()
    {
        check(hwtally_start(get()), "hwtally_start");
    }

    HWTALLY_MAY_FAIL_ void pause()
    {
        check(hwtally_pause(get()), "hwtally_pause");
    }

    HWTALLY_MAY_FAIL_ void stop()
    {
        check(hwtally_stop(get()), "hwtally_stop");
    }

    HWTALLY_MAY_FAIL_ void reset()
    {
        check(hwtally_reset(get()), "hwtally_reset");
    }

    // Allocates nothing: the values are the object's own, and the next read overwrites them. Other threads
    // call hwtally_read on get(), with an array of their own.
    HWTALLY_MAY_FAIL_ const std::vector<hwtally_value> &read()
    {
        if (!check(hwtally_read(get(), values_.data(), values_.size()), "hwtally_read"))
            values_.assign(values_.size(), unavailable());
        return values_;
    }

    HWTALLY_MAY_FAIL_ hwtally_value operator[](const std::string &name)
    {
        const int index = hwtally_find(get(), name.c_str());
        return check(index, name.c_str()) ? read()[static_cast<size_t>(index)] : unavailable();
    }

    HWTALLY_MAY_FAIL_ hwtally_description describe(size_t index) const
    {
        hwtally_description description = {sizeof description, "", "", "", "", "", "", failure_.message};
        check(hwtally_describe(get(), index, &description), "hwtally_describe");
        return description;
    }

    HWTALLY_MAY_FAIL_ void print(FILE *stream = stderr) const
    {
        check(hwtally_print(get(), stream), "hwtally_print");
    }

    HWTALLY_MAY_FAIL_ size_t size() const
    {
        const int size = hwtally_size(get());
        return check(size, "hwtally_size") ? static_cast<size_t>(size) : 0;
    }

    hwtally_counters *get() const noexcept
    {
        return set_.get();
    }

private:
    HWTALLY_MAY_FAIL_ bool check(int result, const char *what) const
    {
        if (result >= 0)
            return true;
#ifdef HWTALLY_THROWS_
        throw error(-result, what);
#else
        if (failure_.code == 0) {
            failure_.code = -result;
            snprintf(failure_.message, sizeof failure_.message, "%s", what);
        }
        return false;
#endif
    }

    static hwtally_value unavailable() noexcept
    {
        return hwtally_value{HWTALLY_NO_COUNT,   0, 0, 0, std::numeric_limits<double>::quiet_NaN(), 0,
                             HWTALLY_UNAVAILABLE};
    }

    std::unique_ptr<hwtally_counters, int (*)(hwtally_counters *)> set_;
    std::vector<hwtally_value> values_;
    mutable hwtally_error failure_ = {};
};

// The base of objects that begin something, and end it with their scope.
class scoped
{
public:
    scoped() = default;
    scoped(const scoped &) = delete;
    scoped &operator=(const scoped &) = delete;
};

// Counts for as long as it lives.
class interval : scoped
{
public:
    HWTALLY_MAY_FAIL_ explicit interval(counters &set) : set_(set.get())
    {
        set.start();
    }

    ~interval()
    {
        hwtally_pause(set_);
    }

private:
    hwtally_counters *set_;
};

// Starts the session, and writes the report when it goes.
class session : scoped
{
public:
    HWTALLY_MAY_BE_DISABLED_ session() noexcept
    {
        hwtally_session_start();
    }

    HWTALLY_MAY_BE_DISABLED_ ~session()
    {
        hwtally_session_end();
    }
};

// A region that lasts as long as the object. The name need not outlive the constructor.
class region : scoped
{
public:
    HWTALLY_MAY_BE_DISABLED_ explicit region(const std::string &name) noexcept : region(name.c_str())
    {
    }

    HWTALLY_MAY_BE_DISABLED_ explicit region(const char *name) noexcept
    {
#ifdef HWTALLY_AWAKE_
        scope_ = hwtally_enter_if_awake_(name, HWTALLY_ADDRESS_(&scope_));
#else
        (void)name;
        (void)scope_;
#endif
    }

    HWTALLY_MAY_BE_DISABLED_ ~region()
    {
#ifdef HWTALLY_AWAKE_
        hwtally_leave_if_entered_(&scope_);
#endif
    }

    // These add to the thread's innermost open call, as hwtally_region_items and hwtally_region_bytes do.
    HWTALLY_MAY_BE_DISABLED_ static void items(double amount) noexcept
    {
        hwtally_region_items(amount);
    }

    HWTALLY_MAY_BE_DISABLED_ static void bytes(double amount) noexcept
    {
        hwtally_region_bytes(amount);
    }

private:
    int scope_ = 0;
};

// No exception may pass through the library, so one that the visitor throws waits here until the walk has
// ended.
template <typename Visitor> struct region_visit_ {
    Visitor &visitor;
    std::exception_ptr thrown;

    HWTALLY_MAY_FAIL_ static int call(const hwtally_region_totals *totals, void *context)
    {
        region_visit_ &visit = *static_cast<region_visit_ *>(context);
#ifdef HWTALLY_THROWS_
        try {
            visit.visitor(*totals);
        } catch (...) {
            visit.thrown = std::current_exception();
            return 1;
        }
#else
        visit.visitor(*totals);
#endif
        return 0;
    }
};

// Without exceptions, these two give the negative errno of a failure.
HWTALLY_MAY_FAIL_ inline int checked_(int result, const char *what)
{
#ifdef HWTALLY_THROWS_
    if (result < 0)
        throw error(-result, what);
#endif
    (void)what;
    return result;
}

// Calls `visitor(const hwtally_region_totals &)` for each region so far, as hwtally_regions_read does.
template <typename Visitor> static int read_regions(Visitor visitor)
{
    region_visit_<Visitor> visit = {visitor, nullptr};
    const auto call = &region_visit_<Visitor>::call;
    const int result = hwtally_regions_read(call, &visit);
    if (visit.thrown)
        std::rethrow_exception(visit.thrown);
    return checked_(result, "hwtally_regions_read");
}

static inline int print_regions(FILE *stream = stderr, const char *format = "table")
{
    return checked_(hwtally_regions_print(stream, format), "hwtally_regions_print");
}

#ifdef __GNUC__
// The callable is inlined here, so that its loop keeps its count in a register as a macro's does. GCC is left
// to choose, since its `flatten` would go on to inline all that the callable calls.
template <typename Callable>
#ifdef __clang__
__attribute__((flatten))
#endif
static __attribute__((aligned(64))) void call_benchmark_(hwtally_bench_run_ *run, hwtally_bench_body_ *,
                                                         void *callable)
{
    hwtally_bench bench = {1, 0, run, 0};
    HWTALLY_CATCHING_(run, (*static_cast<Callable *>(callable))(&bench))
}

// Adds a benchmark as hwtally_bench_add does. The callable takes one `hwtally_bench *`, and is kept for good.
template <typename Callable> static int benchmark(const std::string &name, Callable callable)
{
    void *kept = new Callable(std::move(callable));
    return hwtally_bench_add_(name.c_str(), call_benchmark_<Callable>, nullptr, kept, nullptr);
}
#endif

} // namespace hwtally

#endif
