// A thin RAII wrapper around hwtally.h, for C++11 and later. Failures throw hwtally::error.
// SPDX-License-Identifier: MIT
#ifndef HWTALLY_HPP
#define HWTALLY_HPP

#include "hwtally.h"

#include <memory>
#include <string>
#include <system_error>
#include <vector>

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
    explicit counters(const char *events = nullptr, hwtally_scope scope = HWTALLY_THREAD)
        : counters(events, hwtally_options{sizeof(hwtally_options), nullptr, nullptr, scope, 0, 0, 0})
    {
    }

    counters(const char *events, const hwtally_options &options) : set_(nullptr, hwtally_close)
    {
        hwtally_error failure;
        set_.reset(hwtally_open_with(events, &options, &failure));
        if (!set_)
            throw error(failure.code, failure.message);
        values_.resize(size());
    }

    void start()
    {
        check(hwtally_start(get()), "hwtally_start");
    }

    void pause()
    {
        check(hwtally_pause(get()), "hwtally_pause");
    }

    void stop()
    {
        check(hwtally_stop(get()), "hwtally_stop");
    }

    void reset()
    {
        check(hwtally_reset(get()), "hwtally_reset");
    }

    // Allocates nothing: the values are the object's own, and the next read overwrites them. Other threads
    // call hwtally_read on get(), with an array of their own.
    const std::vector<hwtally_value> &read()
    {
        check(hwtally_read(get(), values_.data(), values_.size()), "hwtally_read");
        return values_;
    }

    hwtally_value operator[](const std::string &name)
    {
        return read()[check(hwtally_find(get(), name.c_str()), name.c_str())];
    }

    hwtally_description describe(size_t index) const
    {
        hwtally_description description = {};
        description.size = sizeof description;
        check(hwtally_describe(get(), index, &description), "hwtally_describe");
        return description;
    }

    void print(FILE *stream = stderr) const
    {
        check(hwtally_print(get(), stream), "hwtally_print");
    }

    size_t size() const
    {
        return check(hwtally_size(get()), "hwtally_size");
    }

    hwtally_counters *get() const noexcept
    {
        return set_.get();
    }

private:
    static size_t check(int result, const char *what)
    {
        if (result < 0)
            throw error(-result, what);
        return static_cast<size_t>(result);
    }

    std::unique_ptr<hwtally_counters, int (*)(hwtally_counters *)> set_;
    std::vector<hwtally_value> values_;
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
    explicit interval(counters &set) : set_(set.get())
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
    session() noexcept
    {
        hwtally_session_start();
    }

    ~session()
    {
        hwtally_session_end();
    }
};

// A region that lasts as long as the object. The name need not outlive the constructor.
class region : scoped
{
public:
    explicit region(const std::string &name) noexcept : region(name.c_str())
    {
    }

#ifdef HWTALLY_AWAKE_
    explicit region(const char *name) noexcept : depth_(hwtally_enter_if_awake_(name))
    {
    }

    ~region()
    {
        hwtally_leave_if_entered_(&depth_);
    }

private:
    int depth_;
#else
    explicit region(const char *) noexcept
    {
    }
#endif
};

} // namespace hwtally

#endif
