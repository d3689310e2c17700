"""Indicators, weights and grades. The toolbox reads this, so it imports nothing heavy."""

from dataclasses import dataclass
from enum import Enum


class Synthesis(Enum):
    LINEAR = 0
    ENTROPY_WEIGHTED = 1


@dataclass(frozen=True)
class Group:
    weight: float
    indicators: dict[str, float]  # weights within the group


Weights = dict[str, Group]

PAPER_WEIGHTS: Weights = {
    "image": Group(0.30, {"resolution": 0.30, "tone": 0.25, "sharpness": 0.25, "edge_grey": 0.10, "seams": 0.10}),
    "data": Group(0.20, {"format": 0.80, "currency": 0.20}),
    "geometry": Group(0.30, {"crs": 0.25, "control": 0.25, "extent": 0.20, "position": 0.20, "edge_match": 0.10}),
    "presentation": Group(0.10, {"annotation": 0.60, "margin": 0.40}),
    "attachments": Group(0.10, {"metadata": 0.35, "logbook": 0.35, "deliverables": 0.30}),
}

# The paper's table 1
CHINESE_NAMES = {
    "resolution": "影像分辨率的正确性",
    "tone": "影像色调是否均匀，反差是否适中",
    "sharpness": "影像色彩与清晰度",
    "edge_grey": "影像边缘灰度情况",
    "seams": "影像接边情况",
    "format": "文件名、数据组织、数据格式的正确性和规范性",
    "currency": "数据的现势性",
    "crs": "参考坐标系统的正确性",
    "control": "图廓点和控制点的精度",
    "extent": "图幅范围精度",
    "position": "平面位置精度",
    "edge_match": "接边位置精度",
    "annotation": "图内注记的完整性和正确性",
    "margin": "图廓整饰质量",
    "metadata": "元数据文件的正确性和完整性",
    "logbook": "文档簿的正确性和完整性",
    "deliverables": "上交资料齐全性",
}
# What a Chinese report calls them, where that differs. Tables may use these in any language of QGIS.
SHORT_CHINESE_NAMES = {
    "resolution": "影像分辨率",
    "tone": "色调与反差",
    "sharpness": "色彩与清晰度",
    "edge_grey": "边缘灰度",
    "seams": "接边色调",
    "format": "文件名与格式",
    "currency": "数据现势性",
    "crs": "坐标系统",
    "control": "图廓点与控制点",
    "extent": "图幅范围与漏洞",
    "edge_match": "接边精度",
    "annotation": "注记",
    "margin": "图廓整饰",
    "metadata": "元数据",
    "logbook": "文档簿",
}

PASS_MARK = 60.0
GRADES = {"excellent": 90.0, "good": 75.0, "qualified": PASS_MARK, "unqualified": 0.0}  # and their lowest scores

# A grade word stands for the middle of its band.
GRADE_WORDS = {
    word: score
    for score, words in {
        95.0: ("excellent", "优", "优秀", "优级品", "优等", "優", "優秀"),
        82.5: ("good", "良", "良好", "良级品"),
        67.5: ("qualified", "pass", "合格", "合格品", "及格"),
        30.0: ("unqualified", "fail", "不合格", "不合格品", "不及格"),
    }.items()
    for word in words
}


def shares(weights: Weights) -> dict[str, float]:
    """Each indicator's share of the whole weight, without those that have none."""
    total = sum(group.weight for group in weights.values() if any(group.indicators.values()))
    return {
        indicator: group.weight / total * weight / sum(group.indicators.values())
        for group in weights.values()
        for indicator, weight in group.indicators.items()
        if weight and group.weight
    }
