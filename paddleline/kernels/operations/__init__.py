"""Each operation gives its result, and a function from that result's gradient to its inputs'."""
