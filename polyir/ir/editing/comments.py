"""Keeps the user's comments: those of an erased op pass to whatever follows it."""

from __future__ import annotations

from polyir.ir.core import Block, Op, Region


def leave_comments(block: Block, before: Op | None, comments: list[str]) -> None:
    """Have `comments` printed before an op, or at the end of the block."""
    if not comments:
        return
    if before is None:
        block.notes = comments + (block.notes or [])
    else:
        before.notes = comments + (before.notes or [])
    block.parent.parent.mark_changed()


def take_head_comments(region: Region) -> list[str]:
    """Remove and return the comment that follows a region's `{`."""
    comments = region.parent.source.comments(region.start, region.head_end)
    region.head_end = min(region.head_end, region.start + 1)
    return comments


def take_tail_comments(region: Region) -> list[str]:
    """Remove and return the comments before a region's `}`."""
    comments: list[str] = []
    for block in region.blocks:
        comments += block.notes or []
        block.notes = None
    comments += region.parent.source.comments(region.tail, region.end)
    region.tail = max(region.tail, region.end - 1)
    return comments


def take_all_comments(op: Op) -> list[str]:
    """Return every comment on and in an op that is about to be erased."""
    source = op.source
    comments = (op.notes or []) + source.comments(op.lead, op.start)
    for start, end in op.own_spans():
        comments += source.comments(start, end)
    for region in op.regions:
        comments += take_head_comments(region)
        for block in region.blocks:
            comments += source.comments(block.label_lead, block.label_end)
            for inner in block.ops():
                comments += take_all_comments(inner)
        comments += take_tail_comments(region)
    return comments + source.comments(op.stop, op.end)
