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
    "ci spaced": "临江仙 秋夜\n\n露下庭梧声渐紧 西窗一点残灯\n十年踪迹似浮萍\n江湖双鬓白 风雨一身轻\n欲寄相思无雁过 楼头月又微明\n关山何处短长亭\n酒醒人独立 数尽远天星",
    "ci irregular": "如梦令\n昨夜小楼风细\n吹落一庭桃李\n睡起卷珠帘\n燕子双双归矣\n无计\n无计\n春在绿杨烟里",
    "couplets spaced": "秋日登楼\n高楼独上望江天 万里清秋落眼前\n雁带寒声过远浦 帆随暮色入孤烟\n十年书剑成何事 一片乡心寄旧川\n欲采黄花无处寄 西风吹鬓又经年",
    "four char": "采蘋\n南山有桑\n北山有杨\n君子于役\n道阻且长\n朝露未晞\n夕雾为霜\n愿言思子\n中心彷徨",
    "three char": "劝学\n天地间 人为贵 幼而学 壮而行\n勤有功 戏无益 日日新 又日新\n敬师长 友弟兄 言必信 行必果",
    "fullwidth spaced verse": "山居\n空谷少人行　松风入夜清\n泉声穿石细　月色过溪明\n野鹤眠孤树　山僧定几更\n何当抛世事　来此寄余生",
    "modern poem terse": "北方\n\n雪\n落满铁轨\n黑色烟囱\n一根根\n举起黄昏\n父亲\n推着自行车\n穿过整个冬天\n口袋里\n两只烤红薯\n慢慢变凉",
    "lyrics": "夏天的风 吹过操场\n你的笑容 还在发光\n那年我们 十七八岁\n说好一起 去看海洋\n时间啊 慢些走\n让我再 握紧你的手\n时间啊 慢些走\n让我再 握紧你的手",
    "cantonese chat": "阿明：你食咗飯未呀\n阿珍：未呀 啱啱先放工\n阿明：不如一齊去食雲吞麵\n阿珍：好呀 喺邊度等\n阿明：地鐵站出口見\n阿珍：咁我而家過嚟\n阿明：唔使急 慢慢嚟",
    "cantonese with ascii commas": "佢哋噚日喺度食嘢,我哋冇嘢做,啲嘢好啱,咁嘅嘢唔係好啱佢哋,你哋今日嚟唔嚟? 佢話噉樣好好,我哋聽日再過嚟.",
    "cantonese short": "佢哋喺度傾緊偈，你唔好嘈住佢哋啦，啲嘢我嚟搞掂佢。",
    "formal spaced": "国务院常务会议今天召开 会议听取秋粮收购工作汇报 研究部署进一步支持中小企业发展措施 会议指出 当前经济运行总体平稳 各地区各部门要加大政策落实力度 切实保障农民种粮收益 确保完成全年目标任务",
    "exam": "1. 下列物质属于纯净物的是（　）\nA. 空气\nB. 海水\nC. 蒸馏水\nD. 石油\n2. 光合作用的场所是（　）\nA. 线粒体\nB. 叶绿体\nC. 核糖体\nD. 高尔基体\n答案：1.C 2.B",
    "exam one": "中国最长河流为\nA.黄河\nB.长江\nC.珠江\nD.黑龙江\n答案：B",
    "exam inline": "一、选择题\n1．唐朝建立于哪一年？\nA．581年 B．618年 C．907年 D．960年\n2．《史记》作者为谁？\nA．班固 B．司马迁 C．司马光 D．陈寿\n3．科举制创立于哪个朝代？\nA．汉 B．隋 C．唐 D．宋",
    "exam en": "1. Which planet is closest to the Sun?\nA) Venus\nB) Mercury\nC) Mars\nD) Earth\n2. What gas do plants absorb?\nA) Oxygen\nB) Nitrogen\nC) Carbon dioxide\nD) Helium\nAnswers: B, C",
    "math zh": "解：设甲每小时走 x 千米\n3x + 2(x+1) = 27\n5x + 2 = 27\n5x = 25\nx = 5\n答：甲每小时走 5 千米",
    "latex en": "Let $f(x)=x^2-4x+3$. Then $f'(x)=2x-4$, so $f'(x)=0 \\iff x=2$.\n\\[ \\min f = f(2) = -1 \\]\n\\[ \\int_1^3 f(x)\\,dx = -\\frac{4}{3} \\]",
    "latex long": "由递推式可得\n"
    + "\n".join(
        f"$$a_{{{i + 1}}} = \\frac{{1}}{{2}} a_{{{i}}} + \\frac{{1}}{{2^{{{i}}}}}$$"
        for i in range(1, 12)
    )
    + "\n累加即得通项公式。",
    "times table": "九九乘法表\n"
    + "\n".join(" ".join(f"{j}×{i}={i * j}" for j in range(1, i + 1)) for i in range(1, 10)),
    "py zh comments": "# 读取配置\nimport json\n\ndef load(path):\n    # 打开文件\n    with open(path) as f:\n        data = json.load(f)\n    # 校验字段\n    for key in ('host', 'port'):\n        if key not in data:\n            raise KeyError(key)\n    return data",
    "sql zh": "-- 查询每个部门的平均工资\nSELECT dept_id, AVG(salary) AS avg_salary\nFROM employee\nWHERE status = 1\nGROUP BY dept_id\nHAVING AVG(salary) > 5000\nORDER BY avg_salary DESC;",
    "yaml zh": "配置示例如下：\nserver:\n  port: 8080\n  host: localhost\nspring:\n  datasource:\n    username: root\n    driver: mysql\nlogging:\n  level: info",
    "infobox": "大熊猫\n中文名：大熊猫\n界：动物界\n门：脊索动物门\n纲：哺乳纲\n目：食肉目\n科：熊科\n分布区域：四川、陕西、甘肃\n保护级别：国家一级",
    "glossary": "常用术语\n带宽：单位时间内可传输数据量\n延迟：数据从发送到接收所需时间\n丢包率：丢失数据包占发送总数比例\n吞吐量：单位时间内成功传输数据量\n抖动：延迟变化程度\n路由：选择传输路径过程",
    "names": "第三届理事会成员名单\n理事长：王建国\n副理事长：李明华、张秀英、刘志强\n理事（按姓氏笔画排序）：\n丁文、马晓东、王丽娟、方志远、邓海燕、田雨、冯国庆、朱琳、刘洋、孙建军、李娜、杨帆、吴敏、何平、张伟、陈静、周涛、赵磊、胡军、徐芳",
    "names spaced": "获奖学生名单\n一等奖\n王建国 李明华 张秀英 刘志强 陈静\n二等奖\n马晓东 王丽娟 方志远 邓海燕 冯国庆\n孙建军 杨帆 吴敏 何平 周涛\n三等奖\n赵磊 胡军 徐芳 朱琳 刘洋 田雨",
    "timeline": "大事记\n1921年 学校创办\n1937年 迁往昆明\n1946年 迁回原址\n1952年 院系调整\n1978年 恢复招收研究生\n2000年 合并组建新校",
    "text table": "朝代 都城 开国君主\n秦 咸阳 嬴政\n西汉 长安 刘邦\n东汉 洛阳 刘秀\n唐 长安 李渊\n北宋 开封 赵匡胤\n明 南京 朱元璋",
    "csv": "姓名,部门,职位\n张三,研发部,工程师\n李四,市场部,经理\n王五,财务部,会计\n赵六,人事部,专员\n孙七,研发部,架构师\n周八,法务部,顾问",
    "script": "第一场 茶馆 日 内\n王掌柜：（擦桌子）客官里边请！\n李四：来壶龙井！\n王掌柜：好嘞！\n李四：最近生意如何？\n王掌柜：唉，一言难尽！\n李四：此话怎讲？",
    "interview en": "Q: How did you start?\nA: By accident\nQ: First job?\nA: Washing dishes\nQ: Favourite tool?\nA: A sharp knife\nQ: Any regrets?\nA: None so far",
    "slides": "# 项目总结\n## 目标\n- 降低系统延迟\n- 提高缓存命中率\n## 做法\n- 引入两级缓存\n- 合并重复请求\n- 压缩传输数据\n## 结果\n- 平均延迟下降四成\n- 服务器成本减半",
    "job": "岗位职责：\n1、负责后端服务设计与开发\n2、参与系统架构优化\n3、编写技术文档\n任职要求：\n1、本科及以上学历，计算机相关专业\n2、三年以上开发经验\n3、具备良好沟通能力",
    "recipe en": "Pancakes\nIngredients\n2 cups flour\n2 eggs\n1 cup milk\n1 tbsp sugar\nPinch of salt\nMethod\nWhisk everything together\nRest for ten minutes\nFry in butter until golden",
    "zhuyin": "注音符號ㄅㄆㄇㄈ是臺灣小學生最先學的，例如「說」念作ㄕㄨㄛ，「國」念作ㄍㄨㄛˊ，「火」念作ㄏㄨㄛˇ。",
    "trad small punct": "本公司成立於民國七十年﹐主要經營茶葉出口﹝含烏龍茶﹞及茶具批發﹝含紫砂壺﹞﹐客戶遍及各國。",
    "fu rare": "其山则崆峣嶱嵑，嵣㟐嵺剌，岝峉嶵嵬，嵚巇屹峨。其木则柽松楔樱，槾柏杻橿，枫柙栌枥，帝女之桑。",
    "herbs": "处方：黄芪30g，茯苓15g，薏苡仁20g，苍术10g，枳壳10g，桔梗6g，蒺藜9g，菟丝子12g，芡实15g。水煎服。",
    "chem": "苯并咪唑、吡啶、嘧啶、噻吩、呋喃和吲哚都是常见的杂环化合物，喹啉与哌嗪也是。",
    "hot": "这碗汤太烫了，烫烫烫烫，我赶紧放下。",
    "changelog": "Version 2.1\n- Add dark mode\n- Fix crash on startup\n- Improve search speed\nVersion 2.0\n- New settings page\n- Drop support for Python 3.7\n- Update translations",
    "en names": "Giuseppe Verdi wrote La Traviata, Rigoletto and Il Trovatore for Teatro La Fenice and Teatro Apollo.",
    "gsm": "Tom has 3 boxes.\n3 * 12 = <<3*12=36>>36 eggs\n36 - 5 = <<36-5=31>>31 eggs\n#### 31",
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
    "keywords on lines": "\n".join(f"{c}{w}" for c in CITIES for w in ("租房", "二手房", "招聘")),
    "a shop's departments": "家用电器\n手机数码\n电脑办公\n家居家装\n男装女装\n美妆个护\n母婴玩具\n食品生鲜",
    "a school's menu": "学校概况\n机构设置\n师资队伍\n人才培养\n科学研究\n招生就业\n校园生活\n图书馆",
    "traditional menu": "最新消息\n商品分類\n熱銷排行\n優惠活動\n購物須知\n常見問題\n門市據點\n訂單查詢",
    "english departments": "Women\nMen\nKids\nShoes\nBags and Accessories\nBeauty\nNew Arrivals\nSale\nGift Cards",
    "a few headlines": "\n".join(HEADLINES),
    "tags": "Python Java 机器学习 数据库 前端 后端 算法 运维 云计算 大数据 区块链 人工智能 安卓",
    "gibberish with a little han": "xq zzk vbn qwrt plk jhg mnb wrp tdk fgh jkq "
    + " ".join(f"q{c}{d}z" for c in "bcdfghjklm" for d in "npqrstvwx")
    + "首页顶",
    "sections": "\n".join(LABELS[1:10]),
    "undated headlines": "\n".join([*HEADLINES, *(line[::-1] for line in HEADLINES)]),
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
