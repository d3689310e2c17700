"""Indicative indices for the codes of GB 50137-2011 and their 2023 equivalents. A utility's own are better."""

from ...errors import Message
from .uses import Use


def _floor(
    code: str, name: Message, indices: tuple[float, float, float], coincidence: float, ratio: float, aliases: str
) -> Use:
    return Use(code, name, True, indices, coincidence, ratio, code[0], tuple(aliases.split("|")))


def _land(code: str, name: Message, indices: tuple[float, float, float], aliases: str) -> Use:
    return Use(code, name, False, indices, 1.0, None, code[0], tuple(aliases.split("|")))


DEFAULT_USES = (
    _floor("R", Message("Residential"), (30, 50, 70), 0.4, 1.8, "07|居住用地|住宅用地|城镇住宅用地|housing"),
    _floor("R1", Message("Low-rise residential"), (40, 55, 70), 0.4, 1.0, "一类居住用地"),
    _floor("R2", Message("Multi-storey residential"), (30, 50, 70), 0.4, 1.8, "二类居住用地"),
    _floor("R3", Message("Basic residential"), (30, 40, 50), 0.4, 1.5, "三类居住用地"),
    _floor("H14", Message("Village"), (30, 40, 50), 0.35, 0.6, "0703|村庄建设用地|村庄用地|农村宅基地"),
    _floor(
        "A",
        Message("Public services"),
        (40, 70, 100),
        0.7,
        1.2,
        "08|公共管理与公共服务用地|公共管理与公共服务设施用地|公共服务设施用地|公共设施用地|public",
    ),
    _floor("A1", Message("Administration"), (50, 75, 100), 0.75, 1.8, "0801|行政办公用地|机关团体用地|government"),
    _floor("A2", Message("Culture"), (50, 75, 100), 0.65, 1.2, "0803|文化设施用地|文化用地|cultural"),
    _floor("A3", Message("Education and research"), (40, 50, 70), 0.6, 1.0, "0802|0804|教育科研用地|education|school"),
    _floor("A4", Message("Sports"), (40, 60, 90), 0.6, 0.6, "0805|体育用地|sport"),
    _floor("A5", Message("Medical"), (50, 75, 100), 0.6, 1.5, "0806|医疗卫生用地|hospital|health"),
    _floor(
        "B", Message("Commercial"), (50, 90, 150), 0.8, 2.5, "09|商业服务业设施用地|商业服务业用地|商服用地|commerce"
    ),
    _floor("B1", Message("Retail"), (60, 100, 150), 0.85, 2.5, "0901|商业用地|商业设施用地"),
    _floor("B2", Message("Offices"), (50, 80, 120), 0.75, 3.0, "0902|商务用地|商务金融用地|office|business"),
    _floor("M", Message("Industrial"), (40, 80, 120), 0.7, 1.0, "10|工业用地|工矿用地|industry"),
    _floor("M1", Message("Light industry"), (40, 60, 90), 0.7, 1.2, "100101|一类工业用地"),
    _floor("M2", Message("General industry"), (50, 80, 110), 0.7, 1.0, "100102|二类工业用地"),
    _floor("M3", Message("Heavy industry"), (60, 90, 120), 0.7, 0.8, "100103|三类工业用地"),
    _floor("W", Message("Logistics"), (15, 30, 50), 0.5, 1.0, "11|物流仓储用地|仓储用地|warehouse"),
    _floor("W1", Message("General warehousing"), (15, 30, 50), 0.5, 1.0, "110101|一类物流仓储用地"),
    _floor(
        "U", Message("Utilities"), (20, 35, 50), 0.7, 0.6, "13|公用设施用地|市政设施用地|市政公用设施用地|municipal"
    ),
    _floor("U1", Message("Supply utilities"), (20, 35, 50), 0.7, 0.6, "供应设施用地"),
    _land(
        "S",
        Message("Roads and transport"),
        (1.5, 2, 3),
        "12|H2|道路与交通设施用地|交通运输用地|交通设施用地|道路用地|道路|road|roads|transport",
    ),
    _land("G", Message("Green space"), (1, 2, 3), "14|绿地与广场用地|绿地与开敞空间用地|绿地|green"),
    _land("G1", Message("Park"), (1, 2, 3), "1401|公园绿地|parks"),
    _land("G2", Message("Green buffer"), (1, 1.5, 2), "1402|防护绿地"),
    _land("E1", Message("Water"), (0, 0, 0), "17|水域|陆地水域"),
    _land("E2", Message("Farmland and forest"), (0, 0, 0), "01|02|03|04|农林用地|耕地|林地|farmland|forest"),
)
