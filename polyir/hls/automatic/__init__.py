"""Automatic scheduling: each affine nest gets the steps that suit a target, and a proof."""
