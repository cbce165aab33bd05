"""Texts of each kind that the default preset must keep or drop, written for these tests."""

# ruff: noqa: E501
import base64
import random

PROSE = (
    "河口的滩涂每天被潮水淹没两次。退潮以后，招潮蟹从洞里钻出来觅食，鹬鸟沿着水线来回奔跑。"
    "当地人在这里养殖贝类已经有几百年，他们懂得哪一片泥滩适合育苗，也知道什么时候应该让它休息。"
    "近年来上游修了水库，带到河口的泥沙少了，滩涂的面积正在慢慢缩小，研究者为此设立了长期观测站。"
)
TRADITIONAL = (
    "臺灣的高山茶多半種在海拔一千公尺以上的坡地。那裡早晚雲霧籠罩，日照較短，茶葉長得慢，苦澀的成分"
    "也就比較少。採茶的季節一到，工人天還沒亮便上山，趕在露水乾透之後、陽光變強之前把嫩葉摘完。"
)
ENGLISH = (
    "The ferry leaves the island twice a day, and in winter it’s often late. People who live there "
    "have learned to keep a week’s food in the house. “You don’t argue with the sea,” the harbour "
    "master says, though he has spent most of his life doing exactly that. When the wind drops, the "
    "whole village walks down to the pier to see what the boat has brought."
)
PYTHON = """import csv
from collections import defaultdict

def totals(path):
    sums = defaultdict(float)
    with open(path, newline="") as stream:
        for row in csv.DictReader(stream):
            if not row["amount"]:
                continue
            sums[row["city"]] += float(row["amount"])
    return sorted(sums.items(), key=lambda item: -item[1])

for city, amount in totals("sales.csv"):
    print(f"{city:12} {amount:10.2f}")
"""
C = """#include <stdio.h>
#include <stdlib.h>

int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

int main(void) {
    int values[] = {5, 2, 9, 1};
    qsort(values, 4, sizeof(int), compare);
    for (int i = 0; i < 4; i++) {
        printf("%d\\n", values[i]);
    }
    return 0;
}
"""
CSS = """.header { width: 100%; height: 60px; background: #fff; }
.nav li a {
  color: #333;
  padding: 0 12px;
  font-size: 14px;
}
.footer { margin-top: 40px; border-top: 1px solid #eee; }
.ad-box img { display: block; max-width: 300px; }
"""
SCRIPT = """var _q = _q || [];
(function() {
  var s = document.createElement("script");
  s.src = "//stats.example/t.js?id=" + window.siteId;
  document.getElementsByTagName("head")[0].appendChild(s);
})();
$(".share").click(function() { window.open(this.href); return false; });
"""
HTML = (
    '<div class="item"><a href="/news/1024.html" target="_blank">滩涂观测站建成</a></div>\n'
    '<p style="text-indent:2em"><span class="t">退潮以后，招潮蟹出来觅食。</span>&nbsp;</p>\n'
    '<ul id="side"><li><img src="/i/logo.png" alt=""/></li></ul>\n'
)
LABELS = "首页 新闻 体育 财经 娱乐 科技 汽车 房产 教育 旅游 关于我们 联系我们 网站地图".split()  # noqa: SIM905
HEADLINES = [
    "本市地铁六号线月底开通试运营",
    "多地迎来降温 局部有大到暴雪",
    "新能源汽车销量再创新高",
    "高校毕业生招聘会周末举行",
    "老旧小区改造的三个难题",
    "男篮客场险胜 暂列小组第一",
    "春运火车票明日起开售",
    "专家提醒：流感进入高发期",
]
CITIES = "北京 上海 广州 深圳 成都 杭州 武汉 西安 南京 重庆".split()  # noqa: SIM905
NOISE = random.Random(1).randbytes(900)


def wrapped(text, width):
    return "\n".join(text[i : i + width] for i in range(0, len(text), width))


def shuffled(words, count, separator):
    return separator.join(random.Random(2).choices(words, k=count))


def rows(template):
    numbers = random.Random(3)
    return "\n".join(
        template.format(city, numbers.randrange(900, 3000), round(numbers.random() * 9, 1))
        for city in CITIES
    )


KEEP = {
    "prose": PROSE,
    "traditional": TRADITIONAL,
    "english": ENGLISH,
    "cantonese": "我哋今朝去咗街市買餸，啲菜好新鮮，不過價錢貴咗唔少。阿媽話聽日唔使再去，雪櫃仲有好多嘢食。",
    "classical": "邑之东有废圃，蓁莽蔽径，鼪鼯昼啼。余僦而葺之，薙其芜，甃其井，莳菊百本。客曰：子何劬也？曰：吾以寄吾慵耳。",
    "unpunctuated classical": "邑东有废圃久无人居余过而爱之乃除其草浚其井种菊百本秋至花开邻翁携酒来观相与坐石上日暮乃去因记其事以告后来者",
    "regulated verse": "江村\n野渡无人语\n寒潮带月回\n孤灯明远岸\n一雁过荒台\n客久衣裳薄\n秋深草木衰\n故园千里外\n昨夜梦中来",
    "song lyric": "细雨湿青苔，\n小院门开。\n去年燕子又飞来。\n欲问江南春几许，\n花满亭台。\n独坐且衔杯，\n往事难裁。",
    "free verse": "晚归\n\n我把灯留给你\n把路留给雨\n风从巷口经过\n翻动晾着的衣裳\n像翻一本旧书\n没有人说话\n月亮很低\n落在你的窗台\n一小片安静的盐",
    "english verse": "Low Tide\n\nthe water has gone out again\nand left its keys on the sand\nI walk where fish were\nsmall crabs\nclosing doors\nnothing here is mine\nbut the cold\nand the long way back",
    "wrapped": wrapped(PROSE, 28),
    "narrowly wrapped": wrapped(PROSE + TRADITIONAL, 16),
    "wrapped english": wrapped(ENGLISH, 44),
    "dialogue": "“走吗？”\n“再等等。”\n“等谁？”\n“老陈！”\n“他不来了。”\n“为什么？”\n“船坏了！”\n“那我们怎么办？”\n“走路吧……”",
    "review": "房间干净，早餐一般，位置方便",
    "spaced review": "外观漂亮 散热不错 屏幕很清晰 就是电池不太耐用 总体满意",
    "excited review": "太好吃了！！！分量足！！服务也好~~~下次还来哈哈哈哈哈哈",
    "recipe": "番茄炒蛋\n材料\n番茄 2个\n鸡蛋 3个\n盐 少许\n糖 一勺\n葱花 适量\n做法\n1. 鸡蛋打散，炒到半熟盛出。\n2. 番茄切块，炒出汁以后倒回鸡蛋。\n3. 加盐和糖，撒上葱花即可。",
    "fenced code": f"下面的脚本按城市汇总销售额：\n\n```python\n{PYTHON}```\n",
    "unfenced code": f"排序可以直接调用标准库的函数，只需要提供比较方法。\n{C}",
    "code in english": f"This program sorts four numbers with the standard library.\n\n{C}",
    "half css": f"{PROSE}\n{CSS}",
    "fenced web page": f"页面由结构、样式和脚本三部分组成，例如：\n```html\n{HTML}{CSS}{SCRIPT}```",
    "indented html": "列表的写法如下，注意每个标签都要闭合。\n\n    "
    + HTML.replace("\n", "\n    "),
    "formulas": "设 $0<a<b$，且 $x>1$。由均值不等式可得\n$$\n\\sqrt{ab} \\le \\frac{a+b}{2}\n$$\n"
    "两边积分：\n$$\n\\int_a^b \\frac{dx}{x} = \\ln b - \\ln a\n$$\n"
    "\\begin{align}\nS_n &= \\sum_{k=1}^{n} k^2 \\\\\n&= \\frac{n(n+1)(2n+1)}{6}\n\\end{align}\n证毕。",
    "markdown table": "| 城市 | 人口 | 增速 |\n|---|---|---|\n" + rows("| {} | {} | {}% |"),
    "table without edges": "城市 | 人口 | 增速\n---|---|---\n" + rows("{} | {} | {}%"),
    "tabbed table": "各市常住人口\n" + rows("{}\t{}\t{}"),
    "spaced table": "各市常住人口\n" + rows("{}   {}   {}"),
    "html table": "各市的常住人口见下表。\n<table>" + rows("<tr><td>{}</td><td>{}</td></tr>"),
    "table of zeros": "单位矩阵的对角线上都是一，其余位置都是零。\n"
    + "\n".join(" ".join("01"[i == j] for j in range(12)) for i in range(12)),
    "checksum": f"{PROSE}\n数据文件的校验值是 {NOISE[:32].hex()}。",
    "masks": "联系人邮箱 [EMAIL]，电话 [PHONE] 或 [PHONE]，服务器地址 [IP_ADDRESS]。",
    "about mojibake": f"{PROSE}如果看到“锟斤拷”，说明编码弄错了。",
    "japanese title": "《となりのトトロ》是一部动画电影，讲的是两姐妹搬到乡下以后遇见森林精灵的故事。",
    "accents": f"{ENGLISH} Zoë’s café in São Paulo serves crème brûlée.",
}

DROP = {
    "menu": "\n".join(LABELS),
    "menu on one line": " | ".join(LABELS),
    "spaced menu": " ".join(LABELS),
    "english menu": "Home\nWorld News\nBusiness\nSport\nAbout Us\nContact Us\nPrivacy Policy\nSign In",
    "english menu on one line": "Home | World News | Business | Sport | About Us | Contact | Careers | Sign In",
    "headlines": "\n".join(f"{line} 2024-03-{10 + i}" for i, line in enumerate(HEADLINES)),
    "markdown links": "\n".join(f"- [{h}](https://n.example/{i})" for i, h in enumerate(HEADLINES)),
    "urls": "友情链接\n" + "\n".join(f"https://www.site{i}.example/a?id={i}" for i in range(12)),
    "keywords": " ".join(f"{c}{w}" for c in CITIES for w in ("租房", "二手房价格", "搬家公司")),
    "keywords with commas": "，".join(
        f"{c}{w}" for c in CITIES for w in ("贷款", "小额贷款", "代办")
    ),
    "keywords with a full stop": "，".join(
        f"{c}{w}" for c in CITIES for w in ("贷款", "车贷", "代办")
    )
    + "。",
    "one keyword": "".join(f"{c}搬家公司哪家好，{c}搬家公司电话。" for c in CITIES),
    "shuffled keywords": shuffled(["优惠", "正品", "包邮", "特价", "秒杀", "折扣"], 300, ""),
    "english keywords": shuffled(
        ["cheap shoes", "buy shoes online", "best price", "free shipping", "discount boots"],
        60,
        " ",
    ),
    "repeated line": "点击这里领取今天的优惠券。\n" * 12,
    "repeated paragraph": PROSE * 4,
    "repeated english": f"{ENGLISH}\n" * 4,
    "one character": "哈" * 200,
    "replacement in gbk": PROSE[:30] + "锟斤拷" * 4 + PROSE[30:60] + "锟斤拷" * 3,
    "replacement characters": "".join("\ufffd" if i % 9 == 0 else c for i, c in enumerate(PROSE)),
    "english read as cp1252": ENGLISH.encode().decode("cp1252", "ignore"),
    "half garbled": PROSE + TRADITIONAL.encode().decode("gbk", "ignore"),
    "base64": "附件的内容如下，请解码以后查看。\n" + base64.encodebytes(NOISE).decode(),
    "base64 of text": "附件的内容如下，请解码以后查看。"
    + base64.b64encode(ENGLISH.encode()).decode(),
    "url-safe base64": "附件的内容如下，请解码以后查看。"
    + base64.urlsafe_b64encode(NOISE).decode(),
    "hex": "固件的内容如下，请自行写入芯片。" + NOISE.hex(),
    "hex dump": f"{PROSE}\n" + wrapped(NOISE.hex(" "), 48),
    "escapes": "接口返回的内容是这样的。" + PROSE.encode("unicode_escape").decode(),
    "html": HTML,
    "entities": "正文如下所示，请仔细阅读。" + PROSE.encode("ascii", "xmlcharrefreplace").decode(),
    "css": f"欢迎访问本站，页面正在加载。\n{CSS}",
    "minified css": "欢迎访问本站，页面正在加载。" + CSS.replace("\n", ""),
    "script": f"欢迎访问本站，页面正在加载。\n{SCRIPT}",
    "japanese": "東京都は十日、来年度の予算案を発表した。防災対策と子育て支援に重点を置く。",
    "japanese in kanji": "経済産業省、半導体関連企業への支援対象を拡大 総額二千億円規模",
    "korean": "오늘 아침에는 비가 많이 내려서 학교에 가는 길이 무척 막혔습니다. 내일은 맑겠습니다.",
    "french": "Le marché ouvre très tôt le samedi, et les habitants viennent y acheter des légumes.",
} | {
    f"{written} read as {read}, {errors}": text.encode(written).decode(read, errors)
    for text, written, reads in (
        (PROSE, "utf-8", ("gbk", "big5", "latin-1", "cp1252")),
        (PROSE, "gbk", ("big5", "latin-1", "utf-8")),
        (TRADITIONAL, "big5", ("gb18030", "latin-1")),
    )
    for read in reads
    for errors in ("ignore", "replace")
}
