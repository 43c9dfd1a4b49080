"""Searches for the best way to build an int8 dot product of a given length: tune_width.py [LENGTH [CPU]]."""

import itertools
import sys

from costmodel import Client, Kernel, Loop, Operation


def dot_product(length: int, tail: str, product_type: str) -> Kernel:
    body = [
        Operation("a", "load", "i8"),
        Operation("b", "load", "i8"),
        Operation("wide_a", "sext", product_type, ["a"]),
        Operation("wide_b", "sext", product_type, ["b"]),
        Operation("product", "mul", product_type, ["wide_a", "wide_b"]),
    ]
    if product_type != "i32":
        body.append(Operation("wide_product", "sext", "i32", ["product"]))
    body.append(Operation("sum", "reduce.add", "i32", [body[-1].name]))
    return Kernel([Loop(length, body, tail=tail)])


def main(length: str = "1000", cpu: str = "cortex-m55") -> None:
    variants = []
    with Client() as client:
        for tail, product_type in itertools.product(["scalar", "masked"], ["i16", "i32"]):
            best = client.rank(dot_product(int(length), tail, product_type), cpu)[0].best
            variants.append((best.total_cost, best.width, tail, product_type))
    cost, width, tail, product_type = min(variants)
    print(f"{width} lanes, {tail} tail, {product_type} products: cost {cost:g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
